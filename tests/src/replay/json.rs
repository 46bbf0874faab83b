//! Reads the pieces that both formats are made of. An error quotes the value at fault.

use serde_json::Value;

pub(super) fn field<'a>(object: &'a Value, name: &str) -> Result<&'a Value, String> {
    let missing = || format!("the field `{name}` is missing");
    object.get(name).ok_or_else(missing)
}

pub(super) fn list<T, List: FromIterator<T>>(
    value: &Value,
    read_item: impl Fn(&Value) -> Result<T, String>,
) -> Result<List, String> {
    let items = value.as_array().ok_or_else(|| expected("a list", value))?;
    items.iter().map(read_item).collect()
}

pub(super) fn number(value: &Value) -> Result<u64, String> {
    let wrong = || expected("a whole number from 0 up", value);
    value.as_u64().ok_or_else(wrong)
}

/// Splits `["name", arguments...]`.
pub(super) fn operation(value: &Value) -> Result<(&str, &[Value]), String> {
    match value.as_array().map(Vec::as_slice) {
        Some([Value::String(name), arguments @ ..]) => Ok((name, arguments)),
        _ => Err(expected("a list that starts with a name", value)),
    }
}

pub(super) fn expected(what: &str, found: &Value) -> String {
    format!("expected {what}, found {found}")
}
