use devmap_files::DecimalMark;
use devmap_interference::profile::{FeatureSet, Profile, ProfiledLaunch, derive};
use std::path::Path;

pub const SAMPLES: [&str; 4] = [
    include_str!("fixtures/long.csv"),
    include_str!("fixtures/wide.csv"),
    include_str!("fixtures/text.txt"),
    include_str!("fixtures/nvprof.csv"),
];

fn parse(text: &str, mark: Option<DecimalMark>) -> Result<Vec<ProfiledLaunch>, String> {
    let profile = Profile::parse(Path::new("p"), text, mark);
    profile.map(|profile| profile.launches).map_err(|error| error.to_string())
}

/// Gives everything that was read, with a line for each launch.
fn digest(text: &str) -> Vec<String> {
    let line = |launch: &ProfiledLaunch| {
        let numbers = launch.metrics.iter().map(|(name, value)| format!("{name}={value}"));
        let others = launch.not_numbers.iter().map(|(name, text)| format!("{name}='{text}'"));
        format!("{}: {}", launch.function(), Vec::from_iter(numbers.chain(others)).join(", "))
    };
    parse(text, None).unwrap().iter().map(line).collect()
}

fn long(rows: &[(&str, &str, &str)]) -> String {
    let row = |(name, unit, value): &(_, _, _)| format!("0,k,{name},{unit},\"{value}\"\n");
    rows.iter()
        .map(row)
        .fold("ID,Kernel Name,Metric Name,Metric Unit,Metric Value\n".into(), |a, b| a + &b)
}

#[test]
fn long_csv_is_read_amid_the_programs_output() {
    let blur = "blur<float>: Duration=1234500, Memory Throughput=61.84, \
                Memory/Memory Throughput=196450000000, Sectors=129977, L2 Hit Rate='n/a'";
    assert_eq!(digest(SAMPLES[0]), [blur, "sharpen: Duration=3230000, Cut off=''"]);
}

#[test]
fn wide_csv_is_read_in_german_with_a_short_row() {
    let blur = "blur: gpu__time_duration.sum=1500000, lts__t_sectors.sum=129977, \
                lts__t_sectors.sum.per_second=86650000, lts__t_sector_hit_rate.pct='nan'";
    let expected = [blur, "sharpen: gpu__time_duration.sum=2250000"];
    assert_eq!(digest(SAMPLES[1]), expected);
    assert_eq!(digest(&SAMPLES[1].replace("\",\"", ";").replace('"', "")), expected);
}

#[test]
fn text_is_read_in_its_new_old_and_summary_forms() {
    let expected = [
        "blur: # SMs=8, Duration=1234500, Waves Per SM=11.38",
        "sharpen: lts__t_bytes.sum=4100000, lts__t_requests.sum='(!) n/a'",
        "scale: Duration=20",
    ];
    assert_eq!(digest(SAMPLES[2]), expected);
    assert_eq!(digest(SAMPLES[2].trim_end()), expected);
}

#[test]
fn nvprof_counts_in_1024s_and_has_no_locale() {
    let expected = "blur: gld_efficiency=50, gld_throughput=1000000, ipc=1.125, l2_utilization=4";
    assert_eq!(digest(SAMPLES[3]), [expected]);
    // A spreadsheet's spelling of the count does not make the rows the program's own output.
    assert_eq!(digest(&SAMPLES[3].replace(",3,", ",3.0E+00,")), [expected]);
}

#[test]
fn numbers_are_read_in_any_locale() {
    let spellings = [
        "1234567.5",
        "1,234,567.50",
        "1.234.567,50",
        "1\u{202F}234\u{202F}567,50",
        "1'234'567.50",
        "12,34,567.50",
        "1.2345675E+06",
        "1234567.5 (1000000; 234567.5)",
    ];
    for text in spellings {
        assert_eq!(digest(&long(&[("m", "", text)])), ["k: m=1234567.5"], "{text}");
    }
}

#[test]
fn an_ambiguous_number_is_named_unless_something_settles_it() {
    let alone = long(&[("m", "", "129.977")]);
    assert!(parse(&alone, None).unwrap_err().starts_with("p:2: m: '129.977' is ambiguous"));
    for (mark, value) in [(DecimalMark::Point, 129.977), (DecimalMark::Comma, 129977.0)] {
        assert_eq!(parse(&alone, Some(mark)).unwrap()[0].metrics["m"], value);
    }
    let settled = long(&[("m", "", "129.977"), ("n", "", "1.000.000")]);
    assert_eq!(digest(&settled), ["k: m=129977, n=1000000"]);
    let contradictory = long(&[("m", "", "129.977"), ("n", "", "1,5"), ("o", "", "1.5")]);
    assert!(parse(&contradictory, None).unwrap_err().contains("ambiguous"));
}

#[test]
fn a_broken_profile_is_refused_with_its_cause() {
    let cut_csv = long(&[("m", "", "1234")]).replace("34\"\n", "");
    let cases = [
        ("", "no table of metrics"),
        ("==ERROR== ERR_NVGPUCTRPERM - no permission", "ERR_NVGPUCTRPERM"),
        ("NVR\0\u{2}", "ncu --import"),
        (SAMPLES[2].split_once("0.00   30.00   2").unwrap().0, "p:25: the file is cut short"),
        (&SAMPLES[2][..SAMPLES[2].len() - 5], "p:25: the file is cut short"),
        (&SAMPLES[1].replacen('\n', "\n,,,,second\n", 1), "p:3: a second row of units"),
        (&cut_csv, "p:2: the row is cut short"),
        (SAMPLES[2].split_once(".38").unwrap().0, "p:8: the file is cut short"),
        (&long(&[("m", "Tbyte", "1e300")]), "too large"),
        (&long(&[("m", "", "1"), ("m", "", "2")]), "p:3: m: one launch has several values"),
    ];
    for (text, cause) in cases {
        let error = parse(text, None).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn features_are_sums_and_a_missing_term_is_named() {
    let [read, atom, red, write] =
        ["read", "atom", "red", "write"].map(|op| format!("lts__t_sectors_op_{op}.sum.per_second"));
    let text = long(&[
        (&read, "sector/nsecond", "1.5"),
        (&atom, "sector/usecond", "2"),
        (&red, "sector/second", "3"),
        (&write, "sector/second", "n/a"),
        ("lts__t_bytes.min", "furlong", "1"),
    ]);
    let derived = derive(&parse(&text, None).unwrap()[0], &FeatureSet::Table2.names());
    let sum = format!("{read} + {atom} + {red}");
    assert_eq!(derived.values, [(read, 1.5e9), (sum, 1_502_000_003.0)]);
    let write = format!("{write} (is 'n/a')");
    for name in
        [&write, "gr__cycles_active.avg", "lts__t_bytes.min (its unit is 'furlong', not 'byte')"]
    {
        assert!(derived.missing.contains(name), "{name}");
    }
}

#[test]
fn any_one_missing_quote_is_named_by_its_line() {
    let long = [
        r#""ID","Kernel Name","Grid Size","Metric Name","Metric Unit","Metric Value""#,
        r#""0","k(int, int)","(1, 1, 1)","m","byte","1,234.5""#,
        r#""0","k(int, int)","(1, 1, 1)","n","byte","2""#,
    ];
    let wide = [r#""ID","Kernel Name","a__b""#, r#""","","Kbyte""#, r#""0","k","1""#];
    let trace = [r#""Start","Stream","Name""#, r#""1.5","7","k""#, r#""2.5","7","k""#];
    for lines in [long, wide, trace] {
        let text = lines.join("\n");
        assert!(parse(&text, None).is_ok());
        for (at, _) in text.match_indices('"') {
            let line = 1 + text[..at].matches('\n').count();
            let broken = [&text[..at], &text[at + 1..]].concat();
            let error = parse(&broken, None).expect_err(&broken);
            assert!(error.starts_with(&format!("p:{line}: ")), "{error} in\n{broken}");
        }
    }
}

#[test]
fn nvprofs_trace_gives_its_launches_without_copies_or_numbers() {
    let trace =
        "Duration,Stream,Name\nus,,\n9,7,[CUDA memcpy HtoD]\n1,7,k(int*) [101]\n2,7,k(int*) [107]";
    assert_eq!(digest(trace), ["k: Duration=1000", "k: Duration=2000"]);
}

#[test]
fn a_profile_with_too_many_readings_is_refused_at_the_line() {
    let names = Vec::from_iter((0..999).map(|at| format!("a__{at}"))).join(",");
    let rows = format!("0,k{}\n", ",1".repeat(999)).repeat(2100);
    let text = format!("ID,Kernel Name,{names}\n{rows}");
    let error = Profile::parse(Path::new("p"), &text, None).unwrap_err().to_string();
    assert!(error.starts_with("p:2002: more than the limit of 2000000 readings"), "{error}");
}
