//! Serves a loop's metrics to Prometheus: `prometheus [ADDRESS]`.
//!
//! The endpoint has a loop and a thread of its own, so it answers even while the watched loop is
//! blocked.

use std::time::Duration;
use std::{fmt, io, thread};

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, NoLabelSet, text};
use prometheus_client::metrics::MetricType;
use prometheus_client::registry::Registry;
use uvrt::Phase;
use uvrt::inspect::{Inspector, Metrics};
use uvrt::io::BufReader;
use uvrt::net::{TcpListener, TcpStream};
use uvrt::prelude::*;
use uvrt::time::{interval, timeout};

#[derive(Debug)]
struct LoopCollector(Metrics);

impl Collector for LoopCollector {
    fn encode(&self, mut out: DescriptorEncoder) -> fmt::Result {
        let now = self.0.snapshot();
        let counters = [
            ("uvrt_iterations", "Loop iterations", now.iterations as f64),
            ("uvrt_events", "Events delivered", now.events as f64),
            ("uvrt_idle_seconds", "Time spent waiting", now.idle.as_secs_f64()),
            ("uvrt_active_seconds", "Time spent working", now.active.as_secs_f64()),
            ("uvrt_tasks_spawned", "Tasks started", now.tasks_spawned as f64),
        ];
        for (name, help, value) in counters {
            let mut metric = out.encode_descriptor(name, help, None, MetricType::Counter)?;
            metric.encode_counter::<NoLabelSet, _, f64>(&value, None)?;
        }
        let gauges = [
            ("uvrt_utilization", "Active share of all time", now.utilization()),
            ("uvrt_tasks_alive", "Unfinished tasks", now.tasks_alive as f64),
            ("uvrt_pool_threads", "Threads in the pool", now.pool_threads as f64),
            ("uvrt_pool_queued", "Jobs waiting for a thread", now.pool_queued as f64),
        ];
        for (name, help, value) in gauges {
            out.encode_descriptor(name, help, None, MetricType::Gauge)?.encode_gauge(&value)?;
        }

        let mut phases = out.encode_descriptor(
            "uvrt_phase_seconds",
            "Active time by phase",
            None,
            MetricType::Counter,
        )?;
        for phase in Phase::ALL {
            let (labels, seconds) = ([("phase", phase.name())], now.time_in(phase).as_secs_f64());
            phases.encode_family(&labels)?.encode_counter::<NoLabelSet, _, f64>(&seconds, None)?;
        }

        // The client writes `f64::MAX` as "+Inf".
        let seconds =
            |bound: Duration| if bound == Duration::MAX { f64::MAX } else { bound.as_secs_f64() };
        let buckets: Vec<_> =
            now.delay.buckets().map(|(bound, count)| (seconds(bound), count)).collect();
        out.encode_descriptor(
            "uvrt_delay_seconds",
            "Time between looks for events",
            None,
            MetricType::Histogram,
        )?
        .encode_histogram::<NoLabelSet>(
            now.delay.sum().as_secs_f64(),
            now.delay.count(),
            &buckets,
            None,
        )
    }
}

/// Every request gets the metrics, whatever its path.
async fn answer(stream: TcpStream, registry: &Registry) -> io::Result<()> {
    let mut head = BufReader::new((&stream).take(16 * 1024)).lines();
    while head.try_next().await?.is_some_and(|line| !line.is_empty()) {}
    let mut body = String::new();
    text::encode(&mut body, registry).map_err(io::Error::other)?;
    let response = format!(
        "HTTP/1.1 200 OK\r\ncontent-type: application/openmetrics-text; version=1.0.0; charset=utf-8\r\n\
         content-length: {}\r\nconnection: close\r\n\r\n{body}",
        body.len()
    );
    (&stream).write_all(response.as_bytes()).await
}

#[uvrt::main]
async fn serve(listener: TcpListener, metrics: Metrics) {
    let mut registry = Registry::default();
    registry.register_collector(Box::new(LoopCollector(metrics)));
    let registry = std::rc::Rc::new(registry);
    loop {
        let (accepted, registry) = (listener.accept().await, registry.clone());
        uvrt::spawn(async move {
            let scrape =
                async { timeout(Duration::from_secs(5), answer(accepted?.0, &registry)).await? };
            if let Err(error) = scrape.await {
                eprintln!("a scrape failed: {error}");
            }
        });
    }
}

#[uvrt::main]
async fn main() -> io::Result<()> {
    let address = std::env::args().nth(1).unwrap_or_else(|| "127.0.0.1:9464".into());
    let listener = TcpListener::bind(address).await?;
    println!("serving http://{}/metrics", listener.local_addr()?);
    let metrics = Inspector::current().metrics();
    thread::spawn(|| serve(listener, metrics));

    // Something to measure: a millisecond of work in every ten.
    let mut ticks = interval(Duration::from_millis(10));
    loop {
        ticks.tick().await;
        thread::sleep(Duration::from_millis(1));
    }
}
