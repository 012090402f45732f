use devmap_files::*;
use std::path::Path;

fn table(bytes: &[u8]) -> Result<Table> {
    Table::parse(Path::new("t.csv"), &decode(bytes), &["kernel", "transfer", "time"])
}

fn rows(bytes: &[u8]) -> Result<Vec<(String, u64, f64)>> {
    let table = table(bytes)?;
    let (kernel, transfer, time) =
        (table.column("kernel")?, table.column("transfer")?, table.column("time")?);
    let read = |r: Record| Ok((r.text(kernel).to_owned(), r.size(transfer)?, r.number(time)?));
    table.records().map(read).collect()
}

#[test]
fn tables_read_the_same_however_they_were_saved() {
    let clean = "kernel,transfer,time\na,4096,1.5\n";
    let utf16: Vec<u8> =
        "\u{FEFF}".encode_utf16().chain(clean.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    for saved in [
        clean.as_bytes(),
        &utf16,
        "\u{FEFF}kernel,transfer,time\r\na,4096,1.5\r\n".as_bytes(),
        b"kernel,transfer,time\ra,4096,1.5",
        b"Kernel;TRANSFER;Time\na;4.096;1,5\n",
        b"sep=;\nkernel;transfer;time\na;4 KiB;1.5\n;;\n",
        b"My \"launches, 2026\n\ntime\tkernel\ttransfer\n\n1.5\ta\t4096.0\n# done\n",
        b"kernel, transfer, time,\n \"a\", 4096 , 1.5,\n",
        b"kernel,transfer,time\na,\"4,096\",15e-1\nkernel,transfer,time\n",
    ] {
        assert_eq!(rows(saved), Ok(vec![("a".into(), 4096, 1.5)]), "{}", decode(saved));
    }
}

#[test]
fn faults_name_file_line_and_cause() {
    for (saved, expected) in [
        ("", "t.csv: no header line"),
        ("kernel,time\n", "t.csv:1: no column 'transfer'"),
        ("kernel,transfer,time,Time\n", "t.csv:1: two columns are named 'time'"),
        ("x\nkernel,transfer,time\n\n\na,big,1\n", "t.csv:5: column 'transfer': 'big' is not"),
        ("kernel,transfer,time\na,1\n", "t.csv:2: column 'time': the cell is empty"),
        ("kernel,transfer,time\na,1,1,5\n", "t.csv:2: 4 cells"),
        ("kernel,transfer,time\na,1,nan\n", "t.csv:2: column 'time': 'nan' is not a number"),
        ("kernel;transfer;time\na;1;1.234\n", "t.csv:2: column 'time': '1.234' is ambiguous"),
    ] {
        let message = rows(saved.as_bytes()).unwrap_err().to_string();
        assert!(message.starts_with(expected), "{message}");
    }
}

#[test]
fn sizes() {
    for (text, bytes) in [
        ("0", 0),
        ("64MiB", 64 << 20),
        ("1.5 kb", 1500),
        ("1,048,576", 1 << 20),
        ("1e6", 1_000_000),
        ("18446744073709551615", u64::MAX),
    ] {
        assert_eq!(parse_size(text), Ok(bytes));
    }
    for text in ["", "-1", "1.5", "1.024", "1,024KiB", "MiB", "4 parsecs", "99999999999TiB", "inf"]
    {
        assert!(parse_size(text).is_err(), "{text}");
    }
    assert_eq!(
        [show_size(12), show_size(1 << 26), show_size(1536)],
        ["12 B", "64 MiB", "1.50 KiB"]
    );
}

#[test]
fn formulas_are_written_as_text_and_read_back() {
    for name in ["=cmd()", "'=x", "'plain", "@a"] {
        assert!(!csv_text(name).starts_with(['=', '@']));
        let saved = format!("kernel,transfer,time\n{},1,1\n", csv_text(name));
        assert_eq!(rows(saved.as_bytes()).unwrap()[0].0, name);
    }
}

#[test]
fn writing_follows_links_and_leaves_nothing_behind() {
    let folder = tempfile::tempdir().unwrap();
    let (file, link) = (folder.path().join("new/a"), folder.path().join("link"));
    write_atomic(&file, b"one").unwrap();
    std::os::unix::fs::symlink(&file, &link).unwrap();
    write_atomic(&link, b"two").unwrap();
    assert_eq!(read_text(&file).unwrap(), "two");
    assert!(write_atomic(&folder.path().join("new"), b"a folder").is_err());
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 2);
}

#[test]
fn a_newer_format_is_named_as_such() {
    let read = |text| parse_versioned::<serde_json::Value>(Path::new("m.json"), text, 1);
    assert!(read(r#"{"format": 1}"#).is_ok());
    assert!(read(r#"{"format": 2}"#).unwrap_err().to_string().contains("newer"));
    assert!(read(r#"{"format": 1, "#).unwrap_err().to_string().contains("cut short"));
}

#[test]
fn text_is_decoded_in_each_encoding() {
    let text = "it’s 5 µs – naïve €\n";
    let utf16 = |mark: &str, unit: fn(u16) -> [u8; 2]| -> Vec<u8> {
        mark.encode_utf16().chain(text.encode_utf16()).flat_map(unit).collect()
    };
    for saved in [
        text.as_bytes(),
        b"it\x92s 5 \xB5s \x96 na\xEFve \x80\r\n",
        format!("\u{FEFF}\u{FEFF}{text}").as_bytes(),
        &utf16("\u{FEFF}", u16::to_le_bytes),
        &utf16("\u{FEFF}", u16::to_be_bytes),
        &utf16("", u16::to_le_bytes),
        &utf16("", u16::to_be_bytes),
    ] {
        assert_eq!(decode(saved), text, "{saved:?}");
    }
}

#[test]
fn numbers_are_read_in_any_locale() {
    for (text, value) in [
        ("1,234,567.5", 1_234_567.5),
        ("1.234.567,5", 1_234_567.5),
        ("12,34,567.5", 1_234_567.5),
        ("1\u{202F}234,5", 1234.5),
        ("1’234.5", 1234.5),
        ("1_234.5", 1234.5),
        ("\u{2212},5", -0.5),
        ("+5.", 5.0),
        ("0,125", 0.125),
        ("1.234e3", 1234.0),
        ("1,234.5E\u{2212}1", 123.45),
    ] {
        assert_eq!(Decimal::parse(text, None), Decimal::Number(value), "{text}");
    }
    for text in ["", ".", "-", "e5", "1e", "--1", "1,2,3", "1 23", "1,234 567", "1 234e 5", "inf"] {
        assert_eq!(Decimal::parse(text, None), Decimal::NotANumber, "{text}");
    }
    assert_eq!(Decimal::parse("1.250", None), Decimal::Ambiguous { point: 1.25, comma: 1250.0 });
    assert_eq!(Decimal::parse("1.250", Some(DecimalMark::Comma)), Decimal::Number(1250.0));
    assert_eq!(parse_count("1,00,000"), Ok(100_000));
}

#[test]
fn a_version_does_not_set_the_decimal_mark() {
    let read = rows(b"kernel,transfer,time\n10.20.300,1,1.250\n");
    assert_eq!(read, Ok(vec![("10.20.300".into(), 1, 1.25)]));
}

#[test]
fn columns_are_aligned_and_control_characters_spelled_out() {
    let rows = [vec!["a\x1b", "1"], vec!["é", "200", "x"], vec!["b\n"]];
    let rows = rows.map(|row| Vec::from_iter(row.into_iter().map(String::from)));
    assert_eq!(align_columns("> ", &rows, 1), "> a\\u{1b}    1\n> é        200  x\n> b\\n\n");
    let long = [["x".repeat(70_000), "1".into()], ["y".into(), "2".into()]];
    assert_eq!(align_columns("", &long, 2).lines().last().unwrap().len(), 123);
}

#[test]
fn an_unclosed_quote_is_named_by_its_line() {
    for (saved, line) in [
        ("kernel,transfer,time,note\na,1,1,\"5 inch\nb,1,1,ok\n", 2),
        ("kernel,transfer,time,note\na,1,1,\"5 inch\nb,1,1,\"7 inch\nc,1,1,ok\n", 2),
        ("kernel,transfer,time,note\na,1,1,\"5 inch\nb,1,1,\"ok\"\n", 2),
        ("kernel,transfer,time,note\na,1,1,\"5 inch\nb,1,1,\"\"\n", 2),
        ("kernel;transfer;time\n\n\"a\nb\";1;\"1", 4),
        ("title\n\"kernel,transfer,time\na,1,1\n", 2),
        ("kernel,transfer,time\n# see,\"this\na,1,1\n", 2),
    ] {
        let message = rows(saved.as_bytes()).unwrap_err().to_string();
        assert!(
            message.starts_with(&format!("t.csv:{line}: a quote is never closed")),
            "{message}"
        );
    }
}

#[test]
fn quotes_that_lose_no_row_are_read() {
    let saved = b"kernel,transfer,time\n\"a,\n\"\"b\"\"\" ,1,1\n5\" c,1,1\n\"d\"e,1,\"1\"";
    let names: Vec<String> = rows(saved).unwrap().into_iter().map(|row| row.0).collect();
    assert_eq!(names, ["a,\n\"b\"", "5\" c", "de"]);
}

#[test]
fn reading_stops_at_a_limit() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let error = |text: &str, bytes| {
        std::fs::write(&file, text).unwrap();
        Table::read_within(file.path(), &["kernel"], 2, bytes).unwrap_err().to_string()
    };
    assert!(error("kernel\na\n\nb\nc\n\"", 99).ends_with(":5: more than the limit of 2 rows"));
    assert!(error("kernel\na\n", 8).ends_with(": larger than the limit of 8 B"));
    let wide = format!("kernel\na{}", ",".repeat(20_000));
    assert!(error(&wide, 1 << 20).ends_with(":2: more than the limit of 16384 columns"));
}

#[test]
fn a_row_that_sums_up_others_is_told_from_a_kernel_of_that_name() {
    let check = |last: &str| {
        let text = format!("kernel,transfer,time\na,100,1.5\na,300,2.5\nb,800,5\n{last}\n");
        let table = table(text.as_bytes()).unwrap();
        table.refuse_totals(table.column("kernel").unwrap()).map_err(|error| error.to_string())
    };
    for total in [
        "Total,7,7",
        "Grand Total,7,7",
        "b Total,800,5",
        "TOTAL:,,9",
        "total,1200,9",
        "Sum,1200,9\nc,1,1",
        "Average,400,3",
        "Mean,,3",
        "Summe,1200,9",
        "Median,300,2.5",
        "Max,800,5\nMin,100,1.5",
        "Count,3,3",
    ] {
        assert!(check(total).unwrap_err().starts_with("t.csv:5: the row '"), "{total}");
    }
    for kernel in
        ["total,7,7", "Sum,800,2", "Average,400,8", "Total,1,1\nTotal,2,2", "prefix sum,5,5"]
    {
        assert_eq!(check(kernel), Ok(()), "{kernel}");
    }
}

#[test]
fn an_output_is_no_input_by_any_name() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    ["input", "other"].into_iter().for_each(|name| write_atomic(&at(name), b"").unwrap());
    std::os::unix::fs::symlink("input", at("soft")).unwrap();
    std::os::unix::fs::symlink(".", at("here")).unwrap();
    std::fs::hard_link(at("input"), at("hard")).unwrap();
    for name in ["input", "soft", "hard", "here/input", "new/../soft"] {
        assert!(refuse_overwrite([at(name)], [at("other"), at("input")]).is_err(), "{name}");
        assert!(refuse_overwrite([at("input")], [at(name)]).is_err(), "{name}");
    }
    assert!(refuse_overwrite([at("new"), at("here/new")], [at("input")]).is_err());
    assert_eq!(refuse_overwrite([at("new"), at("other")], [at("input")]), Ok(()));
    assert_eq!(refuse_overwrite(["/dev/null", "/dev/null"], ["/dev/null"]), Ok(()));
}

#[test]
fn writers_that_take_turns_lose_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("new/tally");
    let add = || {
        let _lock = FileLock::acquire(&file).unwrap();
        write_atomic(&file, (read_text(&file).unwrap_or_default() + "x").as_bytes()).unwrap();
    };
    std::thread::scope(|scope| {
        (0..4).for_each(|_| drop(scope.spawn(|| (0..10).for_each(|_| add()))))
    });
    assert_eq!(read_text(&file).unwrap().len(), 40);
    assert_eq!(std::fs::read_dir(folder.path().join("new")).unwrap().count(), 1);
}

#[test]
fn errors_and_json_hold_no_control_characters() {
    let error = Error::at_line(Path::new("a\x1b"), 1, "b\n\u{9b}\u{202e}");
    assert_eq!(error.to_string(), r"a\u{1b}:1: b\n\u{9b}\u{202e}");
    assert_eq!(to_json(&"\x1b\x7f\u{9b}é"), "\"\\u001b\\u007f\\u009bé\"\n");
}

#[test]
fn a_column_is_taken_by_any_of_its_names_and_a_near_miss_is_refused() {
    let known = ["kernel", "file", "wgsize", "global", "block", "args", "trips", "launch-count"];
    let read = |names: &str| {
        let text = format!("kernel,{names}\nk,7\n");
        Table::parse(Path::new("t.csv"), &text, &["kernel"])?.checked(&known)
    };
    let value = |names, name| {
        let table = read(names)?;
        let column = table.optional(name)?;
        Ok::<_, Error>(table.records().next().unwrap().filled(column).map(str::to_owned))
    };
    for (written, name) in
        [("Global Size", "global"), ("launches", "launch-count"), ("arg", "args")]
    {
        assert_eq!(value(written, name), Ok(Some("7".into())), "{written}");
    }
    assert_eq!(value("launches,runtime_cpu", "launch-count"), Ok(None));
    assert!(value("launches,launch_count", "launch-count").is_err());
    for (written, name) in [
        ("gloabl", "global"),
        ("global_work_size", "global"),
        ("global_x", "global"),
        ("blockDim", "block"),
        ("work-group size", "wgsize"),
        ("trip_count", "trips"),
        ("num_launches", "launch-count"),
        ("argument", "args"),
        ("filename", "file"),
    ] {
        let start = format!("t.csv:1: column '{written}' is unknown; write '{name}'");
        assert!(read(written).unwrap_err().to_string().starts_with(&start), "{written}");
    }
    assert!(read("note,clock,tile,size,name,trials,tags,kernel_name,global_gpu,").is_ok());
}
