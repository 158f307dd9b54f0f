//! The calls of HiveServer2's `TCLIService` that run a statement. The numbers are those of its fields.

use std::time::{Duration, Instant};

use thrift::protocol::{TMessageIdentifier, TMessageType};

use super::fault::Fault;
use super::message::Value;
use super::rows;
use super::socket::{Deadline, Dialer, LONG_POLL};
use super::target::{Login, Target};
use super::transport::Transport;
use crate::connect::interrupt::{self, OpenSession};
use crate::connect::no_connection::NoConnection;

/// `HIVE_CLI_SERVICE_PROTOCOL_V10`, which Hive 3 and 4 have. Its results come in columns.
const PROTOCOL: i32 = 9;
/// The default of `hive.server2.thrift.resultset.max.fetch.size` is ten times this.
const PAGE_ROWS: i64 = 1000;
const TIME_TO_CLOSE: Duration = Duration::from_secs(3);
/// For a server that does not hold back an operation's state.
const PAUSE: Duration = Duration::from_millis(5);

/// The values of `TOperationState`.
const INITIALIZED: i32 = 0;
const RUNNING: i32 = 1;
const FINISHED: i32 = 2;
const CANCELED: i32 = 3;
const CLOSED: i32 = 4;
const ERROR: i32 = 5;
const PENDING: i32 = 7;
const TIMED_OUT: i32 = 8;

/// One session. It is closed when it is dropped.
pub(super) struct Service {
    caller: Caller,
    session: Value,
    _open: OpenSession,
}

struct Caller {
    transport: Transport,
    deadline: Deadline,
    calls: i32,
    /// An answer may still be on its way, and would be taken for that of the next call.
    is_out_of_step: bool,
}

impl Caller {
    fn call(&mut self, method: &str, request: Vec<(i16, Value)>) -> Result<Value, Fault> {
        if self.is_out_of_step {
            return Err(Fault::Broken("an earlier call has had no answer".to_owned()));
        }
        self.calls = self.calls.wrapping_add(1);
        let header = TMessageIdentifier::new(method, TMessageType::Call, self.calls);
        let response =
            self.transport.call(&header, &Value::Struct(vec![(1, Value::Struct(request))]));
        self.is_out_of_step = response.is_err() && !matches!(self.transport, Transport::Http(_));
        let response = response?;
        let status = response.field(1)?;
        match status.field(1)? {
            // Success, with or without remarks.
            Value::I32(0 | 1) => Ok(response),
            _ => Err(Fault::Refused(status.text_at(5).unwrap_or(format!("{method} has failed")))),
        }
    }

    /// For the calls that take an operation alone.
    fn about(&mut self, method: &str, operation: &Value) -> Result<Value, Fault> {
        self.call(method, vec![(1, operation.clone())])
    }
}

impl Service {
    /// The dialer's deadline is for the login, and `timeout` for the session, which may wait for the metastore.
    pub(super) fn open(target: Target, dialer: Dialer, timeout: Duration) -> Result<Self, Fault> {
        let configuration = target.session.clone().into_iter().collect();
        let mut request = vec![(1, Value::I32(PROTOCOL)), (4, Value::TextMap(configuration))];
        if let (Login::NoSasl, Some(user)) = (&target.login, &target.user) {
            request.push((2, Value::text(user)));
        }
        let deadline = dialer.deadline.clone();
        let transport = Transport::open(target, dialer)?;
        let open = OpenSession::new();
        deadline.set(timeout);
        let mut caller = Caller { transport, deadline, calls: 0, is_out_of_step: false };
        let response = match caller.call("OpenSession", request) {
            Err(Fault::Refused(said)) => {
                return Err(Fault::because(NoConnection::of_session(&said), said));
            }
            response => response?,
        };
        Ok(Self { caller, session: response.field(3)?.clone(), _open: open })
    }

    /// Runs one statement, and gives each line of its result to `print`.
    /// Only `Fault::Refused` says that it has had no effect.
    pub(super) fn execute(
        &mut self,
        statement: &str,
        timeout: Duration,
        print: &mut dyn FnMut(&str) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let start = Instant::now();
        self.caller.deadline.set(timeout);
        // A synchronous call cannot be cancelled, and reports success for one that somebody else has cancelled.
        let request =
            vec![(1, self.session.clone()), (2, Value::text(statement)), (4, Value::Bool(true))];
        let operation = self.caller.call("ExecuteStatement", request)?.field(2)?.clone();

        // The last answer must still be read, or the statement could not be cancelled.
        self.caller.deadline.set(timeout.saturating_sub(start.elapsed()).saturating_add(LONG_POLL));
        let result = match self.wait(&operation, start, timeout) {
            Ok(state) if has_result(&operation, &state) => self.fetch(&operation, print),
            ended => ended.map(drop),
        };
        self.caller.deadline.set(TIME_TO_CLOSE);
        if let Err(Fault::TimedOut) = result {
            drop(self.caller.about("CancelOperation", &operation));
        } else {
            self.caller.deadline.set(timeout);
        }
        // The statement has ended as it has. A connection that breaks now shows at the next call.
        drop(self.caller.about("CloseOperation", &operation));
        result
    }

    /// The operation's last state.
    fn wait(
        &mut self,
        operation: &Value,
        start: Instant,
        timeout: Duration,
    ) -> Result<Value, Fault> {
        loop {
            let state = match self.caller.about("GetOperationStatus", operation) {
                // The server has forgotten an operation that it had started.
                Err(Fault::Refused(said)) => return Err(Fault::Broken(said)),
                state => state?,
            };
            match state.field(2)? {
                Value::I32(FINISHED) => return Ok(state),
                Value::I32(ERROR) => {
                    return Err(Fault::Refused(
                        state.text_at(5).unwrap_or("the statement has failed".to_owned()),
                    ));
                }
                Value::I32(CANCELED | CLOSED | TIMED_OUT) => return Err(Fault::Cancelled),
                Value::I32(INITIALIZED | PENDING | RUNNING) => {}
                _ => {
                    return Err(Fault::Broken(
                        "the server does not know the statement's state".to_owned(),
                    ));
                }
            }
            if interrupt::is_pending() || start.elapsed() > timeout {
                return Err(Fault::TimedOut);
            }
            std::thread::sleep(PAUSE);
        }
    }

    fn fetch(
        &mut self,
        operation: &Value,
        print: &mut dyn FnMut(&str) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        let schema = self.caller.about("GetResultSetMetadata", operation)?;
        print(&rows::header(schema.field(2)?)?)?;
        // Hive always says that there are no more rows, so only an empty page ends them.
        loop {
            let request =
                vec![(1, operation.clone()), (2, Value::I32(0)), (3, Value::I64(PAGE_ROWS))];
            let lines = rows::lines(self.caller.call("FetchResults", request)?.field(3)?)?;
            if lines.is_empty() {
                return Ok(());
            }
            lines.iter().try_for_each(|line| print(line))?;
            if interrupt::is_pending() {
                return Err(Fault::TimedOut);
            }
        }
    }
}

/// Under `hive.server2.async.exec.async.compile`, only the state knows.
fn has_result(operation: &Value, state: &Value) -> bool {
    [operation.get(3), state.get(9)].contains(&Some(&Value::Bool(true)))
}

impl Drop for Service {
    fn drop(&mut self) {
        self.caller.deadline.set(TIME_TO_CLOSE);
        drop(self.caller.call("CloseSession", vec![(1, self.session.clone())]));
    }
}
