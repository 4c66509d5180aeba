//! The click count on HDFS and on S3. The servers run on the same cores as the programs.

use std::net::SocketAddr;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use toolbox::hdfs::{Hdfs, Kind};
use toolbox::proxy::{self, Action};
use toolbox::s3::{self, ACCESS_KEY, BUCKET, S3, SECRET_KEY};
use toolbox::{project, python};

use super::count::{clicks, hadoop_job};
use crate::bench::Row;
use crate::bench::Target::{Seconds, Times};
use crate::bench::outcome::Role;
use crate::bench::program::{Program, words};
use crate::bench::race::Race;
use crate::data;

const LATENCY: Duration = Duration::from_millis(20);
const TINY_FILES: usize = 5000;

pub(super) fn rows() -> Vec<Row> {
    let one_at_a_time = LATENCY.as_secs_f64() * TINY_FILES as f64;
    let title = "clicks, 5,000 tiny files on S3, 20 ms away";
    vec![
        Row::new("hdfs", "clicks, the week on HDFS", Times(10.0), hdfs_week),
        Row::new("s3", "clicks, the week on S3", Times(2.0), s3_week),
        Row::new("s3-latency", title, Seconds(one_at_a_time / 20.0), s3_latency),
    ]
}

fn hdfs_week(race: &mut Race) -> Result<()> {
    let cluster = Hdfs::start(Kind::Plain)?;
    let dir = cluster.url("/week");
    cluster.ask(&["put", &format!("file://{}/", data::WEEK.path()?.display()), &dir])?;
    race.hadio(clicks(dir.as_ref()));
    hadoop_job(race, dir.as_ref());
    race.keep(cluster);
    Ok(())
}

fn s3_week(race: &mut Race) -> Result<()> {
    let (server, dir) = (S3::start()?, data::WEEK.path()?);
    server.put(&dir, &project::files_below(&dir)?)?;
    let address = server.address();
    enter_hadio(race, address);
    race.leading_rival("ClickHouse", || engine("chdb", address));
    race.rival("DuckDB", || {
        // It is absent unless it came with its extension for S3.
        let mut program = engine("duckdb", address)?;
        program.run(None).map_err(|error| {
            let text = error.to_string();
            anyhow!("{}", text.lines().rfind(|it| it.contains("Error")).unwrap_or(&text))
        })?;
        Ok(program)
    });
    race.keep(server);
    Ok(())
}

fn s3_latency(race: &mut Race) -> Result<()> {
    let (server, dir) = (S3::start()?, data::TINY.path()?);
    let files = &project::files_below(&dir)?[..TINY_FILES];
    server.put(&dir, files)?;
    let address = proxy::start(server.address(), |_| Action::Delay(LATENCY))?;
    // No rival runs here, so the answer is held to the one from local files.
    let mut local = Command::new(&race.options.binaries.hadio);
    let expected = local.args(clicks(&files[0])).args(&files[1..]).output()?.stdout;
    let found = hadio_on_s3(race, address).output()?.stdout;
    ensure!(!expected.is_empty() && found == expected, "the answers from S3 and from disk differ");
    enter_hadio(race, address);
    race.keep(server);
    Ok(())
}

fn enter_hadio(race: &mut Race, address: SocketAddr) {
    let program = Program::process(hadio_on_s3(race, address), Vec::new());
    race.enter("hadio", Role::Hadio, Ok(program));
}

fn hadio_on_s3(race: &Race, address: SocketAddr) -> Command {
    let mut hadio = Command::new(&race.options.binaries.hadio);
    s3::aim(&mut hadio, address).args(clicks(format!("s3://{BUCKET}/").as_ref()));
    hadio.arg(format!("-Dfs.s3a.endpoint=http://{address}"));
    hadio
}

fn engine(package: &str, address: SocketAddr) -> Result<Program> {
    let mut command = python::engine(package)?;
    s3::aim(&mut command, address);
    let files = format!("{BUCKET}/*/*.gz");
    Program::engine(
        command,
        words!["s3_clicks", address.to_string(), files, ACCESS_KEY, SECRET_KEY],
    )
}
