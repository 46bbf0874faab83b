//! The programs of `libuv-phases.jsonl`. Reading one checks that each action fits its handle.

use serde_json::Value;
use uvrt::RunMode;

use super::json::{expected, field, list, number, operation};

#[derive(Clone)]
pub(super) struct Program {
    pub(super) handles: Vec<HandleScript>,
    pub(super) main: Vec<Action>,
}

#[derive(Clone)]
pub(super) struct HandleScript {
    pub(super) kind: Kind,
    /// What its first, second, ... callback does.
    pub(super) on: Vec<Vec<Action>>,
    pub(super) on_close: Vec<Action>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Idle,
    Prepare,
    Check,
    Timer,
    Async,
    Pipe,
}

#[derive(Clone, Copy)]
pub(super) enum Action {
    Run(RunMode),
    Alive,
    StopLoop,
    OnHandle(usize, Verb),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Verb {
    Start,
    StartFar,
    Stop,
    Send,
    Write,
    Ref,
    Unref,
    Close,
    Active,
}

impl Kind {
    const ALL: [Self; 6] =
        [Self::Idle, Self::Prepare, Self::Check, Self::Timer, Self::Async, Self::Pipe];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Idle => "idle",
            Self::Prepare => "prepare",
            Self::Check => "check",
            Self::Timer => "timer",
            Self::Async => "async",
            Self::Pipe => "pipe",
        }
    }

    /// Whether it is called in every iteration until it is stopped.
    pub(super) fn is_hook(self) -> bool {
        matches!(self, Self::Idle | Self::Prepare | Self::Check)
    }

    fn allows(self, verb: Verb) -> bool {
        match verb {
            Verb::Start | Verb::Stop => self.is_hook() || self == Self::Timer,
            Verb::StartFar => self == Self::Timer,
            Verb::Send => self == Self::Async,
            Verb::Write => self == Self::Pipe,
            Verb::Ref | Verb::Unref | Verb::Close | Verb::Active => true,
        }
    }
}

pub(super) fn parse(case: &Value) -> Result<Program, String> {
    let handles = field(case, "handles")?;
    let kinds: Vec<_> = list(handles, kind)?;
    let actions = |value: &Value| list(value, |item| action(item, &kinds));
    let script = |handle: &Value| {
        Ok(HandleScript {
            kind: kind(handle)?,
            on: list(field(handle, "on")?, actions)?,
            on_close: actions(field(handle, "on_close")?)?,
        })
    };
    Ok(Program { handles: list(handles, script)?, main: actions(field(case, "main")?)? })
}

fn kind(handle: &Value) -> Result<Kind, String> {
    let name = field(handle, "kind")?;
    let found = Kind::ALL.into_iter().find(|kind| name == kind.name());
    found.ok_or_else(|| expected("a kind of handle", name))
}

fn action(value: &Value, kinds: &[Kind]) -> Result<Action, String> {
    let unknown = || expected("a known action with its arguments", value);
    match operation(value)? {
        ("run", [mode]) => run_mode(mode).map(Action::Run),
        ("alive", []) => Ok(Action::Alive),
        ("stop_loop", []) => Ok(Action::StopLoop),
        (name, [index]) => {
            let verb = verb(name).ok_or_else(unknown)?;
            let index = usize::try_from(number(index)?).unwrap_or(usize::MAX);
            match kinds.get(index) {
                Some(kind) if kind.allows(verb) => Ok(Action::OnHandle(index, verb)),
                Some(kind) => Err(format!("{value} does not fit the kind `{}`", kind.name())),
                None => Err(format!("{value} names a handle that the case lacks")),
            }
        }
        _ => Err(unknown()),
    }
}

fn verb(name: &str) -> Option<Verb> {
    Some(match name {
        "start" => Verb::Start,
        "start_far" => Verb::StartFar,
        "stop" => Verb::Stop,
        "send" => Verb::Send,
        "write" => Verb::Write,
        "ref" => Verb::Ref,
        "unref" => Verb::Unref,
        "close" => Verb::Close,
        "active" => Verb::Active,
        _ => return None,
    })
}

fn run_mode(name: &Value) -> Result<RunMode, String> {
    match name.as_str() {
        Some("default") => Ok(RunMode::Default),
        Some("once") => Ok(RunMode::Once),
        Some("nowait") => Ok(RunMode::NoWait),
        _ => Err(expected(r#""default", "once" or "nowait""#, name)),
    }
}
