//! Clients on loopback sockets, against a server that each test starts.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpStream};
use std::thread;
use std::time::{Duration, Instant};

use runtime::{Heap, Process, Result, Runtime, RuntimeOptions, Term};
use term_codec::etf;
use tokio::net::TcpListener;

use crate::connection::MAX_PACKET_BYTES;
use crate::serve;
use crate::service::{BUDGET_BYTES, Service};

const PATIENCE: Duration = Duration::from_secs(60);

fn wait_until(condition: impl Fn() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < PATIENCE);
        thread::sleep(Duration::from_millis(1));
    }
}

/// Runs `clients` against a new server. Only its supervisor and a worker may be left afterwards, and
/// nothing once those have been cancelled.
fn with_server(patience: Duration, clients: impl FnOnce(SocketAddr, &Service) + Send + 'static) {
    let service = Service::new(patience).unwrap();
    let account = service.signals.runtime().account().clone();
    let executor = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let listener = executor.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))).unwrap();
    let address = listener.local_addr().unwrap();
    executor.spawn(serve(listener, service.clone()));
    let finished = executor.spawn_blocking(move || {
        clients(address, &service);
        wait_until(|| (service.signals.actor_count(), service.signals.alias_count()) == (2, 0));
    });
    executor.block_on(finished).unwrap();
    drop(executor);
    assert_eq!(account.used_bytes(), 0);
}

struct Client {
    socket: TcpStream,
    process: Process,
}

impl Client {
    fn new(server: SocketAddr) -> Client {
        let socket = TcpStream::connect(server).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        Client {
            socket,
            process: Runtime::new(RuntimeOptions::default()).unwrap().spawn().unwrap(),
        }
    }

    fn packet(&mut self, build: impl for<'h> FnOnce(&Heap<'h>) -> Result<Term<'h>>) -> Vec<u8> {
        let body = self.process.enter(|scope| etf::encode(scope, build(scope).unwrap())).unwrap();
        [&(body.len() as u32).to_be_bytes(), &body[..]].concat()
    }

    /// The next reply as text; `None` once the server has closed the connection.
    fn reply(&mut self) -> Option<String> {
        let mut length = [0; 4];
        self.socket.read_exact(&mut length).ok()?;
        let mut body = vec![0; u32::from_be_bytes(length) as usize];
        self.socket.read_exact(&mut body).unwrap();
        self.process.enter(|scope| {
            let reply = etf::decode(scope, &body).unwrap();
            Some(match reply.to::<(Term<'_>, String)>() {
                Ok((tag, text)) => format!("{tag}: {text}"),
                Err(_) => reply.to_string(),
            })
        })
    }

    fn call(&mut self, build: impl for<'h> FnOnce(&Heap<'h>) -> Result<Term<'h>>) -> String {
        let packet = self.packet(build);
        self.socket.write_all(&packet).unwrap();
        self.reply().unwrap()
    }

    fn write(&mut self, verb: &str, key: usize, value: &str) -> String {
        self.call(|heap| heap.term((heap.atom(verb), key, value)))
    }

    fn ask(&mut self, verb: &str, key: usize) -> String {
        self.call(|heap| heap.term((heap.atom(verb), key)))
    }
}

#[test]
fn connections_share_the_table() {
    with_server(PATIENCE, |server, _| {
        let (mut first, mut second) = (Client::new(server), Client::new(server));
        assert_eq!([first.write("put", 1, "one"), second.ask("get", 1)], ["ok", "ok: one"]);
        assert_eq!([second.ask("delete", 1), first.ask("delete", 1)], ["true", "false"]);
        assert_eq!(first.ask("get", 1), "undefined");
    });
}

#[test]
fn a_worker_over_its_budget_is_restarted_and_the_table_stays() {
    with_server(PATIENCE, |server, service| {
        let (mut client, item) = (Client::new(server), "x".repeat(16 << 10));
        assert_eq!(client.write("put", 0, "kept"), "ok");
        // Several budgets of garbage pass through a worker that keeps little.
        let worker = service.signals.whereis(service.worker);
        (0..50).for_each(|_| assert_eq!(client.write("put", 1, &item), "ok"));
        assert_eq!(service.signals.whereis(service.worker), worker);

        let mut replies = (0..).map(|pushed| (pushed, client.write("push", 2, &item)));
        let (pushed, refusal) = replies.find(|(_, reply)| reply != "ok").unwrap();
        assert!(refusal.starts_with("error: heap limit exceeded"), "{refusal}");
        assert!((BUDGET_BYTES * 8 / 10..BUDGET_BYTES).contains(&(pushed * item.len())));
        wait_until(|| ![None, worker].contains(&service.signals.whereis(service.worker)));
        assert_eq!([client.ask("get", 0), client.ask("delete", 2)], ["ok: kept", "true"]);
    });
}

#[test]
fn an_await_is_answered_by_a_later_put() {
    with_server(PATIENCE, |server, service| {
        let mut waiting = Client::new(server);
        let request = waiting.packet(|heap| heap.term((heap.atom("await"), 1)));
        waiting.socket.write_all(&request).unwrap();
        wait_until(|| service.signals.alias_count() == 1);
        assert_eq!(Client::new(server).write("put", 1, "late"), "ok");
        assert_eq!(waiting.reply().unwrap(), "ok: late");
    });
}

#[test]
fn a_call_that_times_out_leaves_no_late_reply() {
    with_server(Duration::from_millis(20), |server, service| {
        let mut client = Client::new(server);
        assert_eq!(client.ask("await", 1), "error: the call timed out");
        // On a busy machine this call can time out too, but it takes effect all the same.
        assert_ne!(client.write("put", 1, "late"), "ok: late");
        wait_until(|| service.table.len() == 1);
        assert_eq!(client.ask("get", 2), "undefined");
    });
}

#[test]
fn a_bad_request_is_told_why() {
    with_server(PATIENCE, |server, _| {
        let mut client = Client::new(server);
        let bad = [
            (client.packet(|heap| heap.term((1, 2))), "expected get, put"),
            (client.packet(|heap| heap.atom("unheard_of")), "an atom does not exist"),
            (vec![0, 0, 0, 1, 7], "131"),
            ((MAX_PACKET_BYTES as u32 + 1).to_be_bytes().into(), "a packet may have at most"),
        ];
        for (packet, cause) in bad {
            client.socket.write_all(&packet).unwrap();
            let reply = client.reply().unwrap();
            assert!(reply.starts_with("error: ") && reply.contains(cause), "{reply}");
        }
        // After a length that is refused, the next packet cannot be found.
        assert_eq!(client.reply(), None);
    });
}
