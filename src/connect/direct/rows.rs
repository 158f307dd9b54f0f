//! A result as Beeline prints it in tsv2, so that both connections make the same dump.

use itertools::Itertools as _;

use super::fault::Fault;
use super::message::Value;

/// From a `TTableSchema`.
pub(super) fn header(schema: &Value) -> Result<String, Fault> {
    let columns = schema.field(1)?.list()?;
    Ok(columns.iter().map(|column| column.text_at(1).unwrap_or_default()).join("\t"))
}

/// From a `TRowSet`.
pub(super) fn lines(page: &Value) -> Result<Vec<String>, Fault> {
    // A page in any other form must not pass for an empty one.
    let Some(columns) = page.get(3) else {
        return Err(Fault::Broken(
            "the rows are not in columns; add ?hive.server2.thrift.resultset.serialize.in.tasks=false to the URL".to_owned(),
        ));
    };
    let columns: Vec<Vec<String>> = columns.list()?.iter().map(cells).try_collect()?;
    if !columns.iter().map(Vec::len).all_equal() {
        return Err(Fault::garbled("its columns differ in length"));
    }
    let rows = 0..columns.first().map_or(0, Vec::len);
    Ok(rows.map(|row| columns.iter().map(|column| &column[row]).join("\t")).collect())
}

/// A `TColumn` is a union with one field for each type. That has the values, and a bit for each that is null.
fn cells(column: &Value) -> Result<Vec<String>, Fault> {
    let Value::Struct(union) = column else { return Err(Fault::garbled("a column is no union")) };
    let [(_, typed)] = union.as_slice() else { return Err(Fault::garbled("a column is no union")) };
    let Value::Bytes(nulls) = typed.field(2)? else {
        return Err(Fault::garbled("a column lacks its nulls"));
    };
    let is_null = |row: usize| nulls.get(row / 8).is_some_and(|bits| bits >> (row % 8) & 1 == 1);
    let values = typed.field(1)?.list()?.iter().enumerate();
    values
        .map(|(row, value)| if is_null(row) { Ok("NULL".to_owned()) } else { cell(value) })
        .collect()
}

fn cell(value: &Value) -> Result<String, Fault> {
    match value {
        Value::Bool(value) => Ok(value.to_string()),
        Value::I32(value) => Ok(value.to_string()),
        Value::I64(value) => Ok(value.to_string()),
        Value::Double(value) => Ok(as_java_prints(*value)),
        Value::Bytes(bytes) => Ok(String::from_utf8_lossy(bytes).into_owned()),
        _ => Err(Fault::garbled("a cell is no plain value")),
    }
}

/// `Double.toString`.
fn as_java_prints(number: f64) -> String {
    if number.is_infinite() {
        return number.to_string().replace("inf", "Infinity");
    }
    if number == 0.0 || number.is_nan() || (1e-3..1e7).contains(&number.abs()) {
        return format!("{number:?}");
    }
    let scientific = format!("{number:E}");
    if scientific.contains('.') { scientific } else { scientific.replace('E', ".0E") }
}
