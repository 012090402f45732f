//! Machine files and clpeak's logs. All figures here are invented.

use devmap_machine::{Doubles, Limits, Machine};

const CLPEAK: &str = "\
Platform: Invented
  Device: Example One
    Compute units   : 20
    Clock frequency : 1500 MHz

    Global memory bandwidth (GBPS)
      float   : 200.00
      float4  : 250.00

    Single-precision compute (GFLOPS)
      float   : 4000.00

    Half-precision compute (GFLOPS)
      half   : 8000.00

    Transfer bandwidth (GBPS)
      enqueueWriteBuffer              : 10.00
      enqueueReadBuffer               : 8.00
      enqueueWriteBuffer non-blocking : 1.00

    Kernel launch latency : 4.00 us
";

fn described(files: &[(&str, &[u8])]) -> Result<Machine, String> {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes).unwrap());
    Machine::named(folder.path().to_str().unwrap()).map_err(|error| error.to_string())
}

fn typed(text: &str) -> Result<Machine, String> {
    described(&[("machine.toml", text.as_bytes())])
}

#[test]
fn a_printed_machine_reads_back_as_itself() {
    let machine = Machine::named("core-i9-13900k+instinct-mi300x").unwrap();
    assert_eq!(typed(&machine.description()).unwrap().identity(), machine.identity());
    let odd = Machine::new("a \"b\"\n\\".into(), machine.devices, None);
    assert_eq!(typed(&odd.description()).unwrap().name, "a \"b\"\\n\\");
}

#[test]
fn a_clpeak_log_equals_the_peaks_that_lead_to_its_figures() {
    let cpu = "[cpu]\nfp32_gflops = 500\nmemory_gbs = 40.5\n[gpu]\n";
    let figures = "name = 'Example One'\ncompute_units = 20\nclock_mhz = 1500\nfp32_gflops = 4000\n\
                   memory_gbs = 294.11764705882354\nwrite_gbs = 10\nread_gbs = 8\nlaunch_us = 4";
    let expected = typed(&format!("{cpu}{figures}")).unwrap().devices;
    let from_log = |log: &[u8], more: &str| {
        described(&[
            ("machine.toml", format!("{cpu}clpeak = 'gpu.log'\n{more}").as_bytes()),
            ("gpu.log", log),
        ])
    };
    let on_windows: Vec<u8> = format!("\u{FEFF}{}", CLPEAK.replace('\n', "\r\n"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert_eq!(from_log(&on_windows, "").unwrap().devices, expected);
    let two = CLPEAK.replace("One", "Two").replace("250", "999") + CLPEAK;
    assert_eq!(from_log(two.as_bytes(), "clpeak_device = 'one'").unwrap().devices, expected);
    assert!(
        from_log(two.as_bytes(), "")
            .err()
            .unwrap()
            .contains("'Example Two', 'Example One'; pick one")
    );
}

#[test]
fn a_fault_in_a_machine_file_is_named_with_its_line() {
    for (gpu, words) in [
        ("like = 'a100'\nmemory_gb = 3", "machine.toml:5: unknown field `memory_gb`"),
        ("like = 'a100'\nmemory_gbs = 0", "machine.toml:5: a figure must lie between"),
        ("like = 'a100'\nmemory_gbs = nan", "machine.toml:5: a figure must lie between"),
        ("like = 'a100'\nmemory_gbs = 1,5", "machine.toml:5: "),
        ("memory_gbs = 300", "machine.toml:3: [gpu]: give 'fp32_gflops' and 'memory_gbs'"),
        (
            "like = 'a1000'",
            "machine.toml:3: [gpu]: the catalogue has no GPU 'a1000'; the nearest are a100",
        ),
        ("like = 'a100'\nrates.flops = 1", "[gpu]: there is no rate 'flops'"),
    ] {
        let message = typed(&format!("[cpu]\nlike = 'power9'\n[gpu]\n{gpu}")).err().unwrap();
        assert!(message.contains(words), "{message}");
    }
    assert!(typed("format = 3\nfuture = 1").err().unwrap().contains("upgrade devmap"));
    assert!(typed(&format!("a = {}", "[".repeat(100_000))).is_err());
}

fn with_gpu(keys: &str) -> Result<Machine, String> {
    typed(&format!("[cpu]\nlike = 'power9'\n[gpu]\n{keys}"))
}

fn with_log(log: &str, keys: &str) -> Result<Machine, String> {
    let file = format!("[cpu]\nlike = 'power9'\n[gpu]\nclpeak = 'gpu.log'\n{keys}");
    described(&[("machine.toml", file.as_bytes()), ("gpu.log", log.as_bytes())])
}

const SHEET: &str = "fp32_gflops = 67000\nmemory_gbs = 3350\n";

#[test]
fn limits_and_doubles_are_read_and_written_back() {
    use Doubles::*;
    let only = |doubles| Limits { doubles, ..Limits::default() };
    let sized = |gib: f64, items, kib: u64, doubles| Limits {
        memory_bytes: Some(gib * f64::from(1 << 30)),
        work_group_size: Some(items),
        local_bytes: Some(kib << 10),
        doubles,
    };
    for (keys, expected) in [
        (SHEET.to_owned(), only(Unknown)),
        (format!("{SHEET}fp64_gflops = 33500"), only(Rated)),
        (format!("{SHEET}rates.double_flops = 100"), only(Rated)),
        (format!("{SHEET}doubles = false"), only(Absent)),
        (
            format!("{SHEET}memory_gib = 1.5\nmax_work_group = 256\nlocal_kib = 32"),
            sized(1.5, 256, 32, Unknown),
        ),
        (format!("{SHEET}memory_gib = 8\narchitecture = 'gfx1100'"), sized(8.0, 1024, 64, Unknown)),
        ("like = 'rtx-4070'\nmemory_gib = 24".into(), sized(24.0, 1024, 99, Rated)),
        ("like = 'apple-m1'\ndoubles = true".into(), sized(16.0, 1024, 32, Unknown)),
    ] {
        let machine = with_gpu(&keys).unwrap();
        let again = typed(&machine.description()).unwrap();
        assert_eq!([machine.devices.gpu.limits, again.devices.gpu.limits], [expected; 2], "{keys}");
        assert_eq!(again.identity(), machine.identity(), "{keys}");
    }
}

#[test]
fn a_printed_machine_takes_the_double_rate_that_it_lacked() {
    let printed = with_gpu(SHEET).unwrap().description();
    let mended = typed(&printed.replace("[gpu]\n", "[gpu]\nfp64_gflops = 33500\n")).unwrap();
    let typed = with_gpu(&format!("{SHEET}fp64_gflops = 33500")).unwrap();
    let [mended_rate, rate] =
        [&mended, &typed].map(|it| it.devices.gpu.rates[devmap_machine::Rate::DoublePipe]);
    assert_eq!(mended_rate, rate);
    assert_eq!(mended.devices.gpu.limits.doubles, Doubles::Rated);
}

#[test]
fn only_a_machine_without_fitted_rates_takes_the_shipped_correction() {
    let sheet = with_gpu(SHEET).unwrap();
    let printed = sheet.description();
    let has_correction = |text: &str| typed(text).unwrap().correction.is_some();
    assert!(sheet.correction.is_some() && has_correction(&printed));
    assert!(!has_correction(&printed.replace("\"shipped\"", "\"none\"")));
    assert!(!has_correction(&printed.replace("correction = \"shipped\"", "")));
}

#[test]
fn a_key_that_would_do_nothing_is_refused() {
    let printed = Machine::named("ryzen-7-3700x+rtx-2080").unwrap().description();
    for key in ["fp32_gflops", "fp64_gflops", "memory_gbs", "clock_mhz", "link_gbs", "launch_us"] {
        let edited = typed(&printed.replace("[gpu]\n", &format!("[gpu]\n{key} = 100\n")));
        assert!(edited.err().unwrap().contains(&format!("'{key}' does nothing beside")), "{key}");
    }
    for (keys, words) in [
        ("like = 'apple-m1'\nlink_gbs = 1", "add shared_memory = false"),
        ("like = 'power9'\nkind = 'cpu'\nlink_us = 1", "for a CPU"),
        ("like = 'a100'\nclpeak_device = 'a'", "without a 'clpeak' log"),
        ("like = 'a100'\ndoubles = false\nfp64_gflops = 900", "beside doubles = false"),
        ("like = 'power9'", "this is a CPU; if it belongs here, add kind = \"cpu\""),
    ] {
        let message = with_gpu(keys).err().unwrap();
        assert!(message.contains(words), "{message}");
    }
    assert!(with_gpu("like = 'power9'\nkind = 'cpu'").unwrap().devices.gpu.link.is_none());
}

#[test]
fn a_figure_in_another_unit_is_refused() {
    for (key, words) in [
        ("clock_mhz = 2.4", "'clock_mhz' is in MHz"),
        ("fp32_gflops = 29.1", "TFLOPS"),
        ("fp64_gflops = 0.45", "TFLOPS"),
        ("memory_gbs = 1.008", "TB/s"),
        ("memory_gib = 12288", "'memory_gib' is in GiB"),
        ("cache_mib = 36864", "'cache_mib' is in MiB"),
        ("local_kib = 49152", "'local_kib' is in KiB"),
        ("compute_units = 5888", "cores or shaders"),
    ] {
        let message = with_gpu(&format!("like = 'rtx-4070'\n{key}")).err().unwrap();
        assert!(message.contains(words), "{message}");
    }
}

const TODAYS_TEXT: &str = "\
Backend: OpenCL
  Platform 0: Invented
    Device 0: Example One
      Compute units    : 20
      Clock frequency  : 1500 MHz

      Single-precision compute (GFLOPS)
        float    : 4000.00  (was 3900.00, +2.6%)
        float2   : [error] out of resources

      Global memory bandwidth (GBPS)
        float4   : 250.00

      Local memory bandwidth (GBPS)
        float4   : 9000.00

      Transfer bandwidth (GBPS)
        enqueuewritebuffer : 10.00
        enqueuereadbuffer  : 8.00

      Kernel launch latency (US)
        dispatch  : 2.00
        roundtrip : 12.50
";

const TODAYS_XML: &str = r#"<?xml version="1.0"?>
<clpeak format_version="2">
  <run backend="OpenCL" device="Example One">
    <prop name="Compute units" value="20"/><prop name="Clock frequency" value="1500 MHz"/>
    <test name="single_precision_compute" unit="tflops"><metric name="float">4</metric></test>
    <test name="global_memory_bandwidth" unit="gbps">
      <metric name="float">250</metric><metric name="float2" status="error"/>
    </test>
    <test name="transfer_bandwidth" unit="gbps">
      <metric name="enqueuewritebuffer">10</metric><metric name="enqueuereadbuffer">8</metric>
    </test>
    <test name="kernel_launch_latency" unit="us"><metric name="roundtrip">12.5</metric></test>
  </run>
</clpeak>"#;

#[test]
fn every_form_of_a_log_gives_the_same_device() {
    let expected = with_log(CLPEAK, "").unwrap().identity();
    let slower_driver = TODAYS_TEXT.replace("OpenCL", "Vulkan").replace("250.00", "25.00");
    for log in [
        TODAYS_TEXT.into(),
        TODAYS_XML.into(),
        CLPEAK.replace(' ', "\u{A0}"),
        CLPEAK.replace('.', ","),
        CLPEAK.replace("4000", "4,000").replace("1500", "1,500"),
        CLPEAK.replace("4000", "4\u{202F}000"),
        CLPEAK.replace("200.00", "clEnqueueNDRangeKernel (-54)"),
        CLPEAK.replace("1500", "1500-1900"),
        CLPEAK.repeat(2),
        slower_driver + TODAYS_TEXT,
        CLPEAK.replace("Example One", "pthread-Example").replace("250", "999") + CLPEAK,
    ] {
        assert_eq!(with_log(&log, "").unwrap().identity(), expected, "{log}");
    }
}

#[test]
fn a_line_of_a_log_that_cannot_be_read_is_refused() {
    for (log, words) in [
        (CLPEAK.replace("250.00", "25O.00"), "gpu.log:8: '25o.00' is no figure"),
        (CLPEAK.replace(": 250.00", "250.00"), "gpu.log:8: 'float4 250.00' lacks the ':'"),
        (CLPEAK.replace("4.00 us", "4.00 ms"), "gpu.log:21: 'ms' is not this figure's unit"),
        (
            CLPEAK.replace(".00", "").replace("4000", "4,000"),
            "gpu.log:11: '4,000' may be 4000 or 4",
        ),
        (TODAYS_XML.replace(">250<", ">fast<"), "gpu.log:7: 'fast' is no figure"),
        (TODAYS_XML.replace("</clpeak>", ""), "cut short"),
    ] {
        let message = with_log(&log, "").err().unwrap();
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn a_log_shows_an_integrated_gpu_and_one_without_doubles() {
    let mapped = |rate| {
        CLPEAK.replace(
            "enqueueWriteBuffer non-blocking : 1.00",
            &format!("enqueueMapBuffer(for read) : {rate}"),
        )
    };
    let is_integrated = |log: String| with_log(&log, "").unwrap().devices.gpu.link.is_none();
    let slow = |rate| mapped(rate).replace("200.00", "20.00").replace("250.00", "25.00");
    assert_eq!(
        ["150000.00", "0.00", "inf", "7.90"].map(slow).map(is_integrated),
        [true, true, true, false]
    );
    assert!(!is_integrated(mapped("150000.00")), "AMD's cards map for free too");
    assert!(!is_integrated(slow("150000.00").replace("Example One", "Quadro One")));
    let doubles = |log: &str, keys| with_log(log, keys).unwrap().devices.gpu.limits.doubles;
    assert_eq!(
        [doubles(CLPEAK, ""), doubles(CLPEAK, "like = 'a100'")],
        [Doubles::Unknown, Doubles::Rated]
    );
    assert_eq!(
        doubles(&format!("{CLPEAK}No double precision support! Skipped"), ""),
        Doubles::Absent
    );
}
