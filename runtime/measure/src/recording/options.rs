//! A build's options, as clang is to get them.

/// OpenCL's own options that change the IR. Clang refuses those of vendors.
const SWITCHES: [&str; 10] = [
    "-cl-denorms-are-zero",
    "-cl-fast-relaxed-math",
    "-cl-finite-math-only",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-cl-mad-enable",
    "-cl-no-signed-zeros",
    "-cl-single-precision-constant",
    "-cl-strict-aliasing",
    "-cl-uniform-work-group-size",
    "-cl-unsafe-math-optimizations",
];

#[derive(Debug, Default, PartialEq)]
pub struct BuildOptions {
    /// `-D`, `-U`, `-I` and the switches, each as one word.
    pub flags: Vec<String>,
    /// The last `-cl-std=`, whole.
    pub standard: Option<String>,
    pub unoptimised: bool,
}

impl BuildOptions {
    pub fn parse(text: &str) -> Self {
        let (mut options, mut words) = (Self::default(), words(text).into_iter());
        while let Some(word) = words.next() {
            let takes_value = ["-D", "-U", "-I"].iter().any(|flag| word.starts_with(flag));
            if takes_value && word.len() == 2 {
                let value = words.next().filter(|value| !value.is_empty());
                options.flags.extend(value.map(|value| word + &value));
            } else if takes_value || SWITCHES.contains(&&*word) {
                options.flags.push(word);
            } else if word.starts_with("-cl-std=") {
                options.standard = Some(word);
            } else if word == "-cl-opt-disable" {
                options.unoptimised = true;
            }
        }
        options
    }

    /// True if a `-D` or a `-U` names this macro.
    pub fn sets(&self, name: &str) -> bool {
        let mut macros = (self.flags.iter())
            .filter_map(|flag| flag.strip_prefix("-D").or(flag.strip_prefix("-U")));
        macros.any(|text| text.split('=').next() == Some(name))
    }
}

/// Gives the flags with which clang compiles source as a driver does with these build options.
pub fn clang_flags(build_options: &str) -> Vec<String> {
    let BuildOptions { flags, standard, .. } = BuildOptions::parse(build_options);
    flags.into_iter().chain(standard).chain(["-I.".into()]).collect()
}

/// Drivers are no shell: double quotes group, but `'a'` within a word and `\n` stay as they are.
fn words(text: &str) -> Vec<String> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match (character, quote) {
            ('\\', _) if characters.next_if_eq(&'"').is_some() => {
                word.get_or_insert_default().push('"');
            }
            _ if Some(character) == quote => quote = None,
            ('"' | '\'', None) if character == '"' || word.is_none() => {
                word.get_or_insert_default();
                quote = Some(character);
            }
            (_, None) if character.is_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(character),
        }
    }
    words.extend(word);
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_that_change_the_ir_reach_clang() {
        let cases: [(&str, &[&str]); 8] = [
            ("-D N=4 -DT=float  -I \"my dir\"\n", &["-DN=4", "-DT=float", "-Imy dir"]),
            ("-cl-nv-verbose -O3 -Werror -cl-mad-enable", &["-cl-mad-enable"]),
            ("-o x -Xclang -load -D", &[]),
            ("-I #1 -DA", &["-I#1", "-DA"]),
            ("-I /it's/here -I 'my dir' -DA", &["-I/it's/here", "-Imy dir", "-DA"]),
            (r"-D V='a' -DW='\n'", &["-DV='a'", r"-DW='\n'"]),
            (r#"-D V="1 + 2" -D "W=3 + 4" -D """#, &["-DV=1 + 2", "-DW=3 + 4"]),
            (r#"-D V=\"a\""#, &[r#"-DV="a""#]),
        ];
        for (text, flags) in cases {
            assert_eq!(BuildOptions::parse(text).flags, flags, "{text}");
        }
    }

    #[test]
    fn the_standard_and_the_macros_are_known() {
        let options = BuildOptions::parse("-cl-std=CL1.2 -cl-std=CL2.0 -D AB=1 -UC -I D");
        assert_eq!(options.standard.as_deref(), Some("-cl-std=CL2.0"));
        assert_eq!(
            ["AB", "A", "C", "D"].map(|name| options.sets(name)),
            [true, false, true, false]
        );
    }
}
