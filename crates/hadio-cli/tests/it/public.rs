//! The stated answers of files from other projects.

use crate::files::{Dir, assert_holds};
use crate::run::{Ran, command};

fn root() -> String {
    std::env::var("HADIO_PUBLIC_DATA").expect("HADIO_PUBLIC_DATA is not set")
}

fn run(line: &str) -> Ran {
    Ran::of(&mut command(root(), line))
}

fn read(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/{name}", root())).unwrap()
}

#[track_caller]
fn check(line: &str, want: &str) {
    assert_eq!(run(line).succeeds().text(), want, "{line}");
}

#[test]
#[ignore = "needs HADIO_PUBLIC_DATA"]
fn apache() {
    let count = |flags| format!("count elastic-examples/apache_logs.gz --format {flags}");
    let statuses = "200\t9126\n304\t445\n404\t213\n301\t164\n206\t45\n500\t3\n403\t2\n416\t2\n";
    run(&count("combined --by status")).prints(statuses);
    check(&count("space --by 6"), statuses);
    check(&count("combined --sum bytes --distinct ip"), "10000\t2747282740\t1753\n");
    check(&count("combined --by path --top 1"), "/favicon.ico\t807\n");
    check(
        &count("combined --by time:10 --sort key"),
        "2015-05-17\t1632\n2015-05-18\t2893\n2015-05-19\t2896\n2015-05-20\t2579\n",
    );
}

#[test]
#[ignore = "needs HADIO_PUBLIC_DATA"]
fn kafka() {
    check(
        r"count elastic-examples/kafka? --regex '^\[.*?\] (?<level>\w+)' --by @dir --by level",
        "kafka0\tINFO\t2490\nkafka1\tINFO\t2147\nkafka1\t\\N\t306\nkafka0\t\\N\t153\n\
         kafka1\tERROR\t17\nkafka1\tWARN\t6\nkafka0\tERROR\t5\nkafka0\tWARN\t1\n",
    );
}

#[test]
#[ignore = "needs HADIO_PUBLIC_DATA"]
fn lnav() {
    run("count lnav/logfile_w3c_big.0 --format w3c --by sc-status --split-size 1k")
        .prints("404\t202\n200\t8\n");
    run("count lnav/logfile_logfmt.0 --format logfmt --where level!=").prints("5\n");
}

#[test]
#[ignore = "needs HADIO_PUBLIC_DATA"]
fn impala() {
    run("count impala/file_not_finished.gz").fails(1, &["file_not_finished.gz", "damaged at byte"]);
    run("count impala/file_not_finished.gz --on-error salvage").warns("100\n", &["100 records"]);
    check("count impala/tinytable_seq_snap_header_only", "0\n");
    check("count impala/table_with_header.gz --format csv --header --sum 2", "3\t12\n");
    check("count impala/table_with_header_2.gz --format csv --header=2 --sum col2", "3\t12\n");
    check("count impala/table_no_newline.csv", "5\n");
    assert_eq!(
        run("cat impala/gbk_names.txt --encoding gbk").stdout,
        read("impala/gbk_names_utf8.txt")
    );
}

#[test]
#[ignore = "needs HADIO_PUBLIC_DATA"]
fn compressed_texts() {
    for (stored, plain) in [
        ("snzip/hadoop-snappy/alice29.txt.snappy", "snzip/plain/alice29.txt"),
        ("snzip/snappy-java/alice29.txt.snappy", "snzip/plain/alice29.txt"),
        ("snzip/framing2/alice29.txt.sz-64k", "snzip/plain/alice29.txt"),
        ("aircompressor/test-adler32.lzo", "aircompressor/test"),
        ("hadoop/test_file.txt.zst", "hadoop/test_file.txt"),
    ] {
        assert!(run(&format!("cat {stored}")).succeeds().stdout == read(plain), "{stored}");
        assert!(Dir::new().pipe(&read(stored), "cat -").stdout == read(plain), "{stored}");
    }
    check("cat bigtop/part-00001.snappy", "1\trafferty\t31\n2\tjones\t33\n3\tsteinberg\t33\n");
    assert_holds(run("check snzip/snappy-java").text(), &["misread 1", "--codec snappy"]);
    assert_holds(run("check snzip/raw").text(), &["raw Snappy"]);
    Dir::with("a.snappy", read("snzip/raw/alice29.txt.raw")).run("count .").fails(1, &["a.snappy"]);
    run("count parquet-testing/hadoop_lz4_compressed.parquet").fails(1, &["Parquet"]);
}

#[test]
#[ignore = "needs HADIO_PUBLIC_DATA"]
fn files_in_splits() {
    for (file, size, records) in [
        ("hadoop/blockEndingInCR.txt.bz2", 136_498, 41_052),
        ("hadoop/blockEndingInCRThenLF.txt.bz2", 136_498, 41_052),
        (r"hadoop/compressedMultibyteDelimiter.txt.bz2 --record-delimiter <E-LINE>\r\r\n", 100, 60),
        ("hadoop/recordSpanningMultipleSplits.txt", 10, 4),
        ("hadoop/recordSpanningMultipleSplits.txt.bz2", 50_000, 4),
        ("hadoop/testBOM.txt", 2, 2),
        ("hadoop/concat.gz", 20, 6),
        ("hadoop/concat.bz2", 20, 6),
        ("hadoop/testCompressThenConcat.txt.gz", 500, 84),
        ("hadoop/testCompressThenConcat.txt.bz2", 500, 84),
        ("sequencefile-rs/simple.seq", 1_000, 1_000),
        ("kylin/base_cuboid", 3_000, 3_028),
        ("kylin/partition_list", 1_000, 497),
    ] {
        check(&format!("count {file} --split-size {size}"), &format!("{records}\n"));
        let keyed = |size| run(&format!("cat {file} --with-key --split-size {size}")).stdout;
        assert!(keyed(size) == keyed(1 << 30), "{file}");
    }
}

#[test]
#[ignore = "needs HADIO_PUBLIC_DATA"]
fn sequence_files() {
    check(
        "count go-sequencefile/*.sequencefile --by @key --by 0",
        "Alice\tPractice\t12\nBob\tHope\t12\n",
    );
    let letters: String =
        ('A'..='Z').zip(0..).map(|(letter, key)| format!("{key}\t\0{letter}\n")).collect();
    check("cat sequencefile-rs/{abc*,metadata.seq}", &letters.repeat(10));
}

#[test]
#[ignore = "needs HADIO_PUBLIC_DATA"]
fn site_files() {
    let check = |path, said: &[&str]| {
        assert_holds(run(&format!("conf --conf {path}")).succeeds().text(), said)
    };
    check("kylin/sandbox", &["SnappyCodec", "BLOCK", "final output  none"]);
    check("kylin/production", &["map output    snappy", "final output  none"]);
    check("kylin/kylin_job_conf.xml", &["map output    zlib", "part-r-00000.deflate"]);
    check("bigtop/mapred-site.xml", &["BLOCK", "as mapred.output.compression.type"]);
}
