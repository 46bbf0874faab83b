//! Performs a Node program with `uvrt::node`.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use uvrt::node::{self, Immediate, Timeout};
use uvrt::{Builder, Loop, handle, task, time};

use super::Clock;
use super::node_program::{Body, Step, TaskStep, TokenId};
use super::trace::Trace;

pub(super) fn run(main: Body, trace: Trace, clock: Clock) {
    let script = Script { trace, tokens: Rc::default() };
    Builder::new()
        .start_paused(clock == Clock::Paused)
        .wait_for_tasks(true)
        .block_on(async move { script.perform(&main) });
}

enum Token {
    Immediate(Immediate),
    Timeout(Timeout),
    Interval(Timeout),
}

#[derive(Clone)]
struct Script {
    trace: Trace,
    tokens: Rc<RefCell<HashMap<TokenId, Token>>>,
}

impl Script {
    fn perform(&self, body: &[Step]) {
        body.iter().for_each(|step| self.take(step));
    }

    fn callback(&self, body: &Body) -> impl Fn() + use<> {
        let (script, body) = (self.clone(), body.clone());
        move || script.perform(&body)
    }

    fn take(&self, step: &Step) {
        match step {
            Step::Log(entry) => self.trace.record(entry.clone()),
            Step::Tick(body) => node::next_tick(self.callback(body)),
            Step::Microtask(body) => node::queue_microtask(self.callback(body)),
            Step::Immediate(id, body) => {
                let immediate = node::set_immediate(self.callback(body));
                self.keep(*id, Token::Immediate(immediate));
            }
            Step::Timeout(id, delay, body) => {
                let timeout = node::set_timeout(*delay, self.callback(body));
                self.keep(*id, Token::Timeout(timeout));
            }
            Step::Interval { id, period, times, body } => {
                self.keep(*id, Token::Interval(self.repeat(*period, *times, body)))
            }
            Step::Clear(id) => self.clear(*id),
            Step::Unref(id) => self.unref(*id),
            Step::Work(body) => {
                let done = self.callback(body);
                handle::queue_work(&Loop::current(), || (), move |_| done());
            }
            Step::Task(body) => drop(uvrt::spawn(self.clone().task(body.clone()))),
        }
    }

    fn repeat(&self, period: Duration, times: u64, body: &Body) -> Timeout {
        let callback = self.callback(body);
        let mut calls = 0;
        node::set_interval(period, move |interval| {
            calls += 1;
            if calls == times {
                node::clear_interval(interval);
            }
            callback();
        })
    }

    fn keep(&self, id: TokenId, token: Token) {
        self.tokens.borrow_mut().insert(id, token);
    }

    fn clear(&self, id: TokenId) {
        match self.tokens.borrow().get(&id) {
            Some(Token::Immediate(immediate)) => node::clear_immediate(immediate),
            Some(Token::Timeout(timeout)) => node::clear_timeout(timeout),
            Some(Token::Interval(interval)) => node::clear_interval(interval),
            None => {}
        }
    }

    fn unref(&self, id: TokenId) {
        match self.tokens.borrow().get(&id) {
            Some(Token::Immediate(immediate)) => immediate.set_ref(false),
            Some(Token::Timeout(timer) | Token::Interval(timer)) => timer.set_ref(false),
            None => {}
        }
    }

    async fn task(self, body: Arc<[TaskStep]>) {
        for step in body.iter() {
            match step {
                TaskStep::Plain(step) => self.take(step),
                // This one only wakes itself, as `await null` does; uvrt's waits for the check phase.
                TaskStep::Yield => futures_lite::future::yield_now().await,
                TaskStep::AwaitImmediate => node::immediate().await,
                TaskStep::AwaitSleep(delay) => time::sleep(*delay).await,
                TaskStep::AwaitWork => task::spawn_blocking(|| ()).await.unwrap(),
            }
        }
    }
}
