//! What a `DEVICE` argument means.

use crate::opencl::{Device, Error, devices};

/// Finds the device whose index is `wanted`, or whose name contains it in any letter case.
pub fn select(wanted: &str) -> Result<Device, Error> {
    select_among(&devices()?, wanted).cloned()
}

/// Works like [`select`], on a given list. A whole name wins over longer names that contain it.
pub fn select_among<'a>(devices: &'a [Device], wanted: &str) -> Result<&'a Device, Error> {
    if devices.is_empty() {
        return Err(Error::NoDevices);
    }
    let part = wanted.trim().to_lowercase();
    let matching = |test: &dyn Fn(&Device) -> bool| -> Vec<&Device> {
        devices.iter().filter(|device| test(device)).collect()
    };
    let found = match part.parse::<usize>() {
        // "970" is a model number, but a mistyped "2" must not pick a name that holds a 2.
        Ok(index) if index < devices.len().max(100) => matching(&|device| device.index == index),
        _ if part.is_empty() => Vec::new(),
        _ => match matching(&|device| device.name.to_lowercase() == part) {
            whole if !whole.is_empty() => whole,
            _ => matching(&|device| device.name.to_lowercase().contains(&part)),
        },
    };
    let wanted = wanted.to_owned();
    match found[..] {
        [device] => Ok(device),
        [] => Err(Error::NoMatch { wanted, devices: listing(devices) }),
        _ => Err(Error::Ambiguous { wanted, devices: listing(found) }),
    }
}

fn listing<'a>(devices: impl IntoIterator<Item = &'a Device>) -> String {
    devices.into_iter().map(|device| format!("\n  {}  {}", device.index, device.name)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::opencl::Kind;

    fn pick(names: &[&str], wanted: &str) -> Result<usize, Error> {
        let device = |(index, name): (usize, &&str)| Device {
            index,
            name: name.to_string(),
            kind: Kind::Other,
            platform: String::new(),
            driver: String::new(),
            compute_units: 1,
            memory_bytes: 0,
            handle: opencl3::device::Device::new(std::ptr::null_mut()),
        };
        let devices: Vec<_> = names.iter().enumerate().map(device).collect();
        select_among(&devices, wanted).map(|device| device.index)
    }

    const NAMES: [&str; 3] = ["Core i7-3820", "GTX 970", "GTX 970 Ti"];

    #[test]
    fn an_index_or_part_of_a_name_selects() {
        for (wanted, index) in [("2", 2), (" core ", 0), ("3820", 0), ("gtx 970", 1), ("TI", 2)] {
            assert_eq!(pick(&NAMES, wanted), Ok(index), "{wanted}");
        }
    }

    #[test]
    fn anything_else_is_refused_with_the_choices() {
        for wanted in ["3", "", "radeon"] {
            assert!(matches!(pick(&NAMES, wanted), Err(Error::NoMatch { .. })), "{wanted}");
        }
        let message = pick(&NAMES, "gtx").unwrap_err().to_string();
        assert!(message.ends_with("index of one:\n  1  GTX 970\n  2  GTX 970 Ti"), "{message}");
        assert_eq!(pick(&[], "0"), Err(Error::NoDevices));
    }
}
