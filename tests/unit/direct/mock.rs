//! A HiveServer2 with no SASL, whose answers a test may change.

use std::io::Write as _;
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use thrift::protocol::TMessageType;

use super::super::message::{self, Value};
use crate::Direct;

pub(super) type Fields = Vec<(i16, Value)>;

/// The fields of a response to `method` that lets a statement with no result succeed.
pub(super) fn success(method: &str) -> Fields {
    let mut fields = vec![(1, Value::Struct(vec![(1, Value::I32(0))]))];
    match method {
        "OpenSession" => fields.push((3, Value::Struct(Vec::new()))),
        "ExecuteStatement" => fields.push((2, Value::Struct(vec![(3, Value::Bool(false))]))),
        "GetOperationStatus" => fields.push((2, Value::I32(2))),
        _ => {}
    }
    fields
}

pub(super) fn reply(
    call: impl std::io::Read,
    answer: &mut dyn FnMut(&str, &Value) -> Fields,
) -> Option<Vec<u8>> {
    let (mut header, arguments) = message::read(call).ok()?;
    let response = Value::Struct(answer(&header.name, arguments.get(1).unwrap()));
    header.message_type = TMessageType::Reply;
    message::encode(&header, &Value::Struct(vec![(0, response)])).ok()
}

pub(super) struct Mock {
    pub direct: Direct,
    calls: Arc<Mutex<Vec<String>>>,
}

impl Mock {
    /// `answer` gets the calls about the statement `TEST`.
    pub(super) fn new(mut answer: impl FnMut(&str) -> Fields + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let direct =
            Direct::new(format!("jdbc:hive2://{}/;auth=noSasl", listener.local_addr().unwrap()));
        let calls = Arc::new(Mutex::new(Vec::new()));
        let log = calls.clone();
        std::thread::spawn(move || {
            let (mut stream, _) = listener.accept().unwrap();
            let mut has_started = false;
            let mut respond = |method: &str, request: &Value| {
                has_started |= request.text_at(2).as_deref() == Some("TEST");
                if !has_started {
                    return success(method);
                }
                log.lock().unwrap().push(method.to_owned());
                answer(method)
            };
            while let Some(bytes) = reply(&stream, &mut respond) {
                drop(stream.write_all(&bytes));
            }
        });
        Self { direct, calls }
    }

    /// From the statement `TEST` on, with each run of one call as one.
    pub(super) fn calls(&self) -> String {
        let mut calls = self.calls.lock().unwrap().clone();
        calls.dedup();
        calls.join(" ")
    }
}
