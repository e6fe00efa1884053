//! Runs a service on `termheap-exec` under steady load, and fails if its memory grows. It is in `crates/bench/beam/soak`.

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use xshell::{Shell, cmd};

use super::page;
use super::resident::Resident;
use super::sides::{Exec, SOURCES};
use super::summary::{count, median_by, megabytes};
use crate::otp::Otp;
use crate::workspace::target_dir;

/// By how much the last quarter's median may pass the second's. The first quarter is the warm-up.
/// The allocator takes huge pages of 2.1 MB, and one more of them is no leak.
const ALLOWED_BYTES: u64 = 3_000_000;

#[derive(clap::Args)]
pub(super) struct Args {
    /// How long it runs
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..))]
    minutes: u32,
    /// Requests a second. With 0 it makes as many as it can
    #[arg(long, value_name = "N", default_value_t = 2000)]
    rate: u32,
    /// The threads that run its processes
    #[arg(long, value_name = "N", default_value = "2")]
    threads: String,
    /// Leave a row in a table for each request, to see the check fail
    #[arg(long)]
    leak: bool,
    #[command(flatten)]
    exec: Exec,
    /// Also put the table in docs/performance.md
    #[arg(long, conflicts_with = "leak")]
    page: bool,
}

/// The service at the end of a second.
#[derive(Clone, Copy)]
struct Reading {
    /// The requests so far, and the processes, tables and atoms that there are.
    counts: [u64; 4],
    resident_bytes: u64,
}

pub(super) fn run(sh: &Shell, args: &Args) -> Result<()> {
    let (otp, folder) = (Otp::find(sh)?, sh.create_dir(target_dir(sh)?.join("bench/soak"))?);
    let (erlc, sources) = (otp.program("erlc"), sh.read_dir(format!("{SOURCES}/beam/soak"))?);
    cmd!(sh, "{erlc} -Werror -o {folder} {sources...}").quiet().run()?;
    let mut command = Command::new(args.exec.path(sh)?);
    command.arg("--otp").arg(&otp.root).args(["--threads", &args.threads]);
    command.arg(folder.join("soak.beam")).arg(args.rate.to_string());
    command.args(args.leak.then_some("leak"));

    let (mut service, started, mut readings) =
        (Resident::start(command)?, Instant::now(), Vec::new());
    for second in 1..=u64::from(args.minutes) * 60 {
        std::thread::sleep(Duration::from_secs(second).saturating_sub(started.elapsed()));
        let reading = read(sh, &mut service).with_context(|| format!("after {second} s"))?;
        if second % 60 == 0 {
            let (requests, resident) =
                (count(reading.counts[0]), megabytes(reading.resident_bytes));
            eprintln!("Minute {}: {requests} requests, {resident} MB", second / 60);
        }
        readings.push(reading);
    }
    page::publish(sh, "soak", &report(&readings), args.page)?;
    check(&readings)
}

fn read(sh: &Shell, service: &mut Resident) -> Result<Reading> {
    service.ask("")?;
    let answer = service.answer()?;
    let counts = Vec::from_iter(answer.split(' ').map_while(|number| number.parse().ok()));
    let status = sh.read_file(format!("/proc/{}/status", service.id()))?;
    let size = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.strip_suffix("kB"));
    Ok(Reading {
        counts: counts.try_into().map_err(|_| anyhow!("the service said `{answer}`"))?,
        resident_bytes: size.context("the service has ended")?.trim().parse::<u64>()? * 1024,
    })
}

/// The number of readings is a multiple of four, and not 0.
fn quarters(readings: &[Reading]) -> [&[Reading]; 4] {
    let length = readings.len() / 4;
    std::array::from_fn(|quarter| &readings[quarter * length..][..length])
}

fn median_bytes(readings: &[Reading]) -> u64 {
    median_by(readings, |reading| reading.resident_bytes as f64).resident_bytes
}

fn check(readings: &[Reading]) -> Result<()> {
    let [_, warm, _, last] = quarters(readings);
    let requests = |reading: Option<&Reading>| reading.map(|reading| reading.counts[0]);
    ensure!(
        requests(last.last()) > requests(last.first()),
        "the service stopped answering requests"
    );
    let growth = median_bytes(last).saturating_sub(median_bytes(warm));
    let [grown, allowed] = [growth, ALLOWED_BYTES].map(megabytes);
    ensure!(
        growth <= ALLOWED_BYTES,
        "memory grew by {grown} MB after the warm-up, and {allowed} is allowed"
    );
    Ok(())
}

fn report(readings: &[Reading]) -> String {
    let quarters = quarters(readings);
    let verdict =
        check(readings).map_or_else(|why| format!("**Failed**: {why}"), |()| "**Flat**".into());
    let [warm, last] = [quarters[1], quarters[3]].map(|quarter| megabytes(median_bytes(quarter)));
    let (minutes, requests) = (readings.len() / 60, count(readings[readings.len() - 1].counts[0]));
    let mut text = format!(
        "{verdict}. {warm} MB once warm, and {last} MB at the end of {minutes} min and {requests} requests.\n\n\
         | Until minute | Requests so far | Processes | Tables | Atoms | Median resident, MB | Greatest, MB |\n\
         |--:|--:|--:|--:|--:|--:|--:|\n"
    );
    for (number, quarter) in (1..).zip(quarters) {
        let minute = (number * quarter.len()) as f64 / 60.0;
        let counts = quarter[quarter.len() - 1].counts.map(count).join(" | ");
        let greatest = quarter.iter().map(|reading| reading.resident_bytes).fold(0, u64::max);
        let [median, greatest] = [median_bytes(quarter), greatest].map(megabytes);
        text += &format!("| {minute} | {counts} | {median} | {greatest} |\n");
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Twenty minutes at 2,000 requests a second, with the bytes that `resident` gives for each second.
    fn service(resident: fn(u64) -> u64) -> Vec<Reading> {
        let reading = |second| Reading {
            counts: [second * 2000, 15, 5, 6000],
            resident_bytes: resident(second),
        };
        (1..=1200).map(reading).collect()
    }

    #[test]
    fn the_warm_up_and_a_passing_peak_are_no_growth() {
        let readings =
            service(|second| if second == 1200 { 99_000_000 } else { second.min(300) * 250_000 });
        check(&readings).unwrap();
        let text = report(&readings);
        assert!(
            text.starts_with("**Flat**. 75.0 MB once warm, and 75.0 MB at the end of 20 min"),
            "{text}"
        );
        assert!(text.ends_with("| 20 | 2,400,000 | 15 | 5 | 6,000 | 75.0 | 99.0 |\n"), "{text}");
    }

    #[test]
    fn three_bytes_a_request_are_a_leak() {
        let readings = service(|second| 80_000_000 + second * 2000 * 3);
        assert!(check(&readings).unwrap_err().to_string().starts_with("memory grew by 3.6 MB"));
        assert!(report(&readings).starts_with("**Failed**: memory grew"));
    }

    #[test]
    fn a_service_that_stands_still_does_not_pass() {
        let mut readings = service(|_| 80_000_000);
        readings[800..].iter_mut().for_each(|reading| reading.counts[0] = 1_600_000);
        assert_eq!(
            check(&readings).unwrap_err().to_string(),
            "the service stopped answering requests"
        );
    }
}
