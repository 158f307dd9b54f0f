//! Shows what a client sends to a server.

use std::io::{Read as _, Write as _};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use super::Door;

/// The bytes that `client` sends through a door that leads to this one.
pub(super) fn overhear(door: &Door, client: impl FnOnce(&Door)) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let relay = Door { port: listener.local_addr().unwrap().port(), ..door.clone() };
    let heard = Arc::new(Mutex::new(Vec::new()));
    let (port, record) = (door.port, Arc::clone(&heard));
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let server = TcpStream::connect(("127.0.0.1", port)).unwrap();
            pass(server.try_clone().unwrap(), client.try_clone().unwrap(), Arc::default());
            pass(client, server, Arc::clone(&record));
        }
    });
    client(&relay);
    String::from_utf8_lossy(&heard.lock().unwrap()).into_owned()
}

fn pass(mut from: TcpStream, mut to: TcpStream, record: Arc<Mutex<Vec<u8>>>) {
    std::thread::spawn(move || {
        let mut buffer = [0; 8192];
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            record.lock().unwrap().extend(&buffer[..length]);
            if to.write_all(&buffer[..length]).is_err() {
                break;
            }
        }
        to.shutdown(Shutdown::Write).ok();
    });
}
