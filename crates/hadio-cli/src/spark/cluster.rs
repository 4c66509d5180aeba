//! Rounds of tasks, sent to the driver.

use anyhow::{Result, anyhow, bail};
use hadio_input::Workers;
use rustix::process::Signal;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::SparkFlags;
use super::job::{Job, Task};
use super::submit::Submission;
use crate::terminal;

const OTHER_BUILD: &str = "--spark-binary FILE sends a build of this version of hadio that suits \
    the workers' processor and C library. Their Spark folders must allow running programs.";

/// A Spark application that is ready for tasks.
pub(super) struct Cluster {
    submission: Submission,
    workers: Workers,
    pub(super) size: Size,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub(super) struct Size {
    /// Those that Spark has or has been asked for, so far.
    pub(super) cores: usize,
    pub(super) task_cores: usize,
}

#[derive(Serialize)]
struct Round {
    job: String,
    tasks: Vec<String>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Reply {
    Ready(Size),
    TasksDone(u64),
    Results(Vec<String>),
    TaskFailed(TaskFailure),
    SparkFailed(String),
}

/// The last attempt of a task that Spark has given up.
#[derive(Debug, Deserialize)]
struct TaskFailure {
    host: String,
    /// Negative for a signal, and `None` if the binary did not start.
    status: Option<i32>,
    stderr: String,
}

impl Cluster {
    pub(super) fn start(flags: &SparkFlags, memory: usize, workers: &Workers) -> Result<Self> {
        workers.begin_pass(0);
        let mut submission = Submission::start(flags, memory, workers)?;
        match serde_json::from_slice(&submission.receive()?)? {
            Reply::Ready(size) => Ok(Self { submission, workers: workers.clone(), size }),
            other => bail!("Spark's driver began with {other:?}"),
        }
    }

    /// The result of one attempt of each task, in order. Together they read `bytes`.
    pub(super) fn run<T: DeserializeOwned>(
        &mut self,
        job: &Job,
        tasks: &[Task],
        bytes: u64,
    ) -> Result<Vec<T>> {
        if tasks.is_empty() {
            return Ok(Vec::new());
        }
        let round = Round {
            job: serde_json::to_string(job)?,
            tasks: tasks.iter().map(serde_json::to_string).collect::<Result<_, _>>()?,
        };
        let mut line = Vec::new();
        terminal::write_json(&mut line, &round)?;
        self.submission.send(&line)?;
        self.workers.begin_pass(bytes);
        let results = loop {
            match serde_json::from_slice(&self.submission.receive()?)? {
                Reply::TasksDone(done) => {
                    let read = (bytes / tasks.len() as u64).saturating_mul(done).min(bytes);
                    self.workers.advance(read.saturating_sub(self.workers.progress().0));
                }
                Reply::Results(results) if results.len() == tasks.len() => break results,
                Reply::TaskFailed(failure) => bail!(failure.explain()),
                Reply::SparkFailed(message) => bail!("Spark gave up: {message}"),
                other => bail!("Spark's driver answered with {other:?}"),
            }
        };
        let parsed = results.into_iter().map(|result| serde_json::from_str(&result));
        parsed
            .collect::<Result<_, _>>()
            .map_err(|error| anyhow!("a task's result can't be read: {error}\n{OTHER_BUILD}"))
    }

    /// There will be no more rounds.
    pub(super) fn release(&mut self) {
        self.submission.hang_up();
    }
}

impl TaskFailure {
    fn explain(&self) -> String {
        let Self { host, status, stderr } = self;
        let stderr = stderr.trim();
        let ending = match (*status, stderr.split_once("hadio: error: ")) {
            (_, Some((_, message))) => return format!("a task on {host} failed: {message}"),
            (Some(status), _) if status == -Signal::KILL.as_raw() => {
                return format!(
                    "a task on {host} was killed, perhaps for its memory: lower hadio.memory, or \
                     raise spark.executor.memoryOverhead"
                );
            }
            (Some(signal @ ..0), _) => format!(" (signal {})", signal.unsigned_abs()),
            (Some(status), _) => format!(" (exit status {status})"),
            (None, _) => String::new(),
        };
        format!("the hadio binary cannot run on the worker {host}{ending}: {stderr}\n{OTHER_BUILD}")
    }
}
