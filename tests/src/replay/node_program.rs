//! The programs of `node-order.jsonl`.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::json::{expected, list, number, operation};

pub(super) type Body = Arc<[Step]>;
pub(super) type TokenId = u64;

pub(super) enum Step {
    Log(Value),
    Tick(Body),
    Microtask(Body),
    Immediate(TokenId, Body),
    Timeout(TokenId, Duration, Body),
    Interval { id: TokenId, period: Duration, times: u64, body: Body },
    Clear(TokenId),
    Unref(TokenId),
    Work(Body),
    Task(Arc<[TaskStep]>),
}

/// Only a task's own body can wait.
pub(super) enum TaskStep {
    Plain(Step),
    Yield,
    AwaitImmediate,
    AwaitSleep(Duration),
    AwaitWork,
}

pub(super) fn parse(body: &Value) -> Result<Body, String> {
    list(body, step)
}

fn step(value: &Value) -> Result<Step, String> {
    Ok(match operation(value)? {
        ("log", [entry]) => Step::Log(entry.clone()),
        ("tick", [body]) => Step::Tick(parse(body)?),
        ("microtask", [body]) => Step::Microtask(parse(body)?),
        ("immediate", [id, body]) => Step::Immediate(number(id)?, parse(body)?),
        ("timeout", [id, ms, body]) => Step::Timeout(number(id)?, millis(ms)?, parse(body)?),
        ("interval", [id, ms, times, body]) => Step::Interval {
            id: number(id)?,
            period: millis(ms)?,
            times: number(times)?,
            body: parse(body)?,
        },
        ("clear", [id]) => Step::Clear(number(id)?),
        ("unref", [id]) => Step::Unref(number(id)?),
        ("work", [body]) => Step::Work(parse(body)?),
        ("task", [body]) => Step::Task(list(body, task_step)?),
        _ if matches!(wait(value), Ok(Some(_))) => {
            return Err(format!("{value} is allowed only in a task's own body"));
        }
        _ => return Err(expected("a known step with its arguments", value)),
    })
}

fn task_step(value: &Value) -> Result<TaskStep, String> {
    wait(value)?.map_or_else(|| step(value).map(TaskStep::Plain), Ok)
}

fn wait(value: &Value) -> Result<Option<TaskStep>, String> {
    Ok(match operation(value)? {
        ("yield", []) => Some(TaskStep::Yield),
        ("await_immediate", []) => Some(TaskStep::AwaitImmediate),
        ("await_sleep", [ms]) => Some(TaskStep::AwaitSleep(millis(ms)?)),
        ("await_work", []) => Some(TaskStep::AwaitWork),
        _ => None,
    })
}

fn millis(value: &Value) -> Result<Duration, String> {
    number(value).map(Duration::from_millis)
}
