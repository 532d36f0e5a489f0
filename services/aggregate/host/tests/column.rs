//! Files as people and spreadsheets save them.

use samovar_aggregate_host::{Columns, Reading, Source};

fn read(bytes: impl AsRef<[u8]>, name: &str, decimal: Option<char>) -> Result<Vec<f64>, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let (column, mut source) = (
        Columns::of_values(name, Reading { decimal, ..Reading::default() }),
        Source::open(file.path()).unwrap(),
    );
    let count = source.count(&column).map_err(|error| error.to_string())?;
    let values: Vec<_> = source.values(&column, || ()).unwrap().map(Result::unwrap).collect();
    assert_eq!(values.len() as u64, count);
    Ok(values)
}

#[test]
fn every_usual_form_gives_the_same_values() {
    let utf16: Vec<_> = "\u{feff}id\tGröße\r\n1\t1,5\r\n2\t-1200\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let forms: [&[u8]; _] = [
        "id,Größe\n1,1.5\n2,-1200".as_bytes(),
        "\u{feff}GRÖßE;id\r\n1,5;1\r\n;\r\n\r\n-1.200,00;2\r\n".as_bytes(),
        "sep=;\rA \"report\r\rid; größe ;\r1; 1,500 ;\r2;−1 200,0;\r\x1a".as_bytes(),
        "Größe\n\nnote,\"Größe\"\n\"two\nlines\",\"+1.5\"\n# a remark\nnote,Größe\nx,\"-1,200.0\"\n".as_bytes(),
        "Größe\n1,5\n-1,2E+03\n".as_bytes(),
        "größe|Größe\n9|1.500\n9|-1200\n".as_bytes(),
        "Größe\nby month; 2026\nid;Größe\n1;1,5\n2;-1200\n".as_bytes(),
        "\"Day of\r\nweek\",Größe\r\n1,1.5\r\n2,-1200\r\n".as_bytes(),
        "Größe,\"Day\nof\nweek\"\n1.5,1\n-1200,2\n".as_bytes(),
        b"F\xfcr Mai\nK\xe4ufer;Gr\xc3\xb6\xc3\x9fe\nJ\xf6rg;1,5\n\0;-1200\n",
        &utf16,
    ];
    for form in forms {
        assert_eq!(read(form, "Größe", None), Ok(vec![1.5, -1200.0]), "{}", form.escape_ascii());
    }
}

#[test]
fn what_could_be_misread_is_refused_with_its_line() {
    let long = format!("v\n1\n\"{}", "2\n".repeat(1 << 20));
    for (text, parts) in [
        ("Title\r\n\r\nid,v\r\n\"a\r\nb\",1\r\n\r\n\r\n2,abc\r\n", ["line 8", "\"abc\""]),
        ("id,v\n1,2\n2,\n", ["line 3", "is empty"]),
        ("v\n1\nNaN\n", ["line 3", "no number"]),
        ("v\nabc\nv\n1\n", ["line 2", "no number"]),
        ("id,v\n\"1,2\n", ["line 2", "never closed"]),
        ("v\n1e999\n", ["line 2", "no number"]),
        ("v\n#N/A\n", ["line 2", "no number"]),
        ("v\n1,23,4\n", ["line 2", "no number"]),
        ("id,v\n1,2,5\n", ["line 2", "more cells"]),
        ("id,v\n1,7\n2,\"1,234\"\n", ["line 3", "ambiguous"]),
        ("id;v\n1;1.234\n2;7\n", ["line 2", "ambiguous"]),
        ("id;v\n1;1,234\n2;0.5\n", ["line 2", "ambiguous"]),
        ("v\n1.234\n1.234.567\n", ["line 2", "ambiguous"]),
        ("v,note\n1,\"open\n2,x\n", ["line 2", "never closed"]),
        (&long, ["line 3", "1 MiB"]),
        ("id,v\n1,2\nTotal,2\n\n", ["line 3", "total"]),
        ("id,v\na,1\nSubtotal,1\nb,2\n", ["line 3", "--summary-rows"]),
        ("id,v\na,1\nEast Total,1\nb,2\n", ["line 3", "--summary-rows"]),
        ("a,b,v\nx,y,1\nx,TOTAL,1\n", ["line 3", "--summary-rows"]),
        ("id,v\nAverage:,1\nb,2\n", ["line 2", "--summary-rows"]),
        ("v\n8.200\n12.400\n950\n", ["line 2", "--decimal"]),
        ("id;v\na;8,200\nb;950\n", ["line 2", "--decimal"]),
        ("id,v\n1,NA\n", ["line 2", "--missing"]),
        ("\nv,v\n1,2\n", ["line 2", "two columns"]),
        ("Title\nid;amount\n1;2\n", ["no column \"v\"", "\"id\", \"amount\""]),
        ("1\n2\n", ["no column", "no headings"]),
        ("PK\x03\x04", ["workbook", "CSV"]),
    ] {
        let error = read(text, "v", None).unwrap_err();
        assert!(parts.iter().all(|part| error.contains(part)), "{parts:?}: {error}");
    }
    assert_eq!(read("id;v\n1;1.234\n", "v", Some(',')), Ok(vec![1234.0]));
    assert_eq!(read("id;v\n1;1.234\n", "v", Some('.')), Ok(vec![1.234]));
}

#[test]
fn a_heading_or_a_value_in_another_encoding_is_refused_with_the_remedy() {
    let unmarked: Vec<_> = "id,v\n1,2\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let files: [(&[u8], _); _] = [
        (b"id;Gr\xf6\xdfe\n1;1,5\n", "Größe"),
        (b"id;\xb5s\n1;1,5\n", "s"),
        (b"id;v\n2;-1\xa0200\n", "v"),
        (b"id;v\n2;1\x005\n", "v"),
        (&unmarked, "v"),
    ];
    for (bytes, name) in files {
        let error = read(bytes, name, None).unwrap_err();
        assert!(error.contains("save it as UTF-8"), "{}: {error}", bytes.escape_ascii());
    }
    let totals: [&[u8]; _] = [
        b"id;v\n1;2\nTotal\xa0:;2\n",
        b"id;v\n1;2\n\xa0Total;2\n",
        b"a;id;v\nx;1;2\n\xa0;Total;2\n",
    ];
    for bytes in totals {
        assert!(read(bytes, "v", None).unwrap_err().contains("total"), "{}", bytes.escape_ascii());
    }
}

/// Otherwise one person's cell could move the total by more than the bounds allow.
#[test]
fn no_cell_changes_the_value_of_another() {
    let cells = ["1,234", "1.234", "0,5", "0.5", "7", "1.234,5", "1,234.5", "1.234.567", "1 234"];
    let (mut random, mut known) = (fastrand::Rng::with_seed(1), [None; 9]);
    for _ in 0..600 {
        let (chosen, delimiter) =
            ([(); 3].map(|()| random.usize(..9)), random.choice([',', ';']).unwrap());
        let rows = chosen.map(|it| format!("x{delimiter}\"{}\"\n", cells[it])).concat();
        let values = read(format!("id{delimiter}v\n{rows}"), "v", None).unwrap_or_default();
        for (cell, value) in chosen.into_iter().zip(values) {
            assert_eq!(*known[cell].get_or_insert(value), value, "{rows}");
        }
    }
    assert!(known.iter().all(Option::is_some));
}

#[test]
fn long_files_keep_their_values_across_every_buffer() {
    let mut random = fastrand::Rng::with_seed(2);
    for end in ["\n", "\r\n", "\r"] {
        let values: Vec<_> = (0..20_000).map(|_| f64::from(random.i32(..)) / 16.0).collect();
        let row = |value: &f64| format!("{};{value:.4}{end}", "é".repeat(random.usize(..9)));
        let rows: String = values.iter().map(row).collect();
        let text = format!("id;v{end}{}", rows.replace('.', ","));
        assert!(read(&text, "v", None).unwrap() == values);
        assert!(read(text + "1;x", "v", None).unwrap_err().contains("line 20002:"));
    }
}
