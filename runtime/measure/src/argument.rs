//! A kernel's arguments.

/// A kernel's argument, with its buffer on the host or on a device. Floats and integers alike
/// are held as 32-bit words.
#[derive(Clone, Copy)]
pub enum Argument<Buffer = Vec<u32>> {
    Buffer(Buffer),
    Scalar(u32),
}

impl<Buffer> Argument<Buffer> {
    pub fn buffer(self) -> Option<Buffer> {
        match self {
            Self::Buffer(buffer) => Some(buffer),
            Self::Scalar(_) => None,
        }
    }

    pub fn borrowed(&self) -> Argument<&[u32]>
    where
        Buffer: AsRef<[u32]>,
    {
        match self {
            Self::Buffer(words) => Argument::Buffer(words.as_ref()),
            Self::Scalar(word) => Argument::Scalar(*word),
        }
    }
}
