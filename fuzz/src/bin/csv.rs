//! Spreadsheets: a column of values, and the tables of the original benchmarks.
#![no_main]

use libfuzzer_sys::fuzz_target;
use samovar_aggregate_host::{Columns, Reading, Source};

const SEEDS: [&str; 5] = [
    "id,v\n1,1.5\n2,-1200",
    "\u{feff}V;id\r\n1,5;1\r\n;\r\n\r\n-1.200,00;2\r\n",
    "sep=;\rA \"report\r\rid; v ;\r1; 1,500 ;\r2;−1 200,0;\r\x1a",
    "v\n\nnote,\"v\"\n\"two\nlines\",\"+1.5\"\n# a remark\nnote,v\nTotal,\"-1,200.0\"\n",
    "\"Day of\r\nweek\"\tv\r\n1\t1e3\r\n",
];

fuzz_target!(init: samovar_fuzz::sow(|| SEEDS), |bytes: &[u8]| {
    let (_folder, file) = samovar_fuzz::file_of(bytes);
    let decimal = [None, Some('.'), Some(',')][bytes.len() % 3];
    let (column, mut source) = (Columns::of_values("v", Reading { decimal, ..Reading::default() }), Source::open(&file).unwrap());
    // A total is sized by the first pass, and fed by the second.
    if let Ok(count) = source.count(&column) {
        let values: Vec<_> = source.values(&column, || ()).unwrap().map(Result::unwrap).collect();
        assert!(values.len() as u64 == count && values.iter().all(|it| it.is_finite()));
    }
    samovar_fuzz::report(&file);
});
