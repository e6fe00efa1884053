//! Clients on loopback sockets, against a server that each test starts.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpStream};
use std::thread;
use std::time::{Duration, Instant};

use runtime::{Heap, Process, Result, Runtime, RuntimeOptions, Term};
use term_codec::etf;
use tokio::net::TcpListener;

use crate::connection::MAX_PACKET_BYTES;
use crate::{BUDGET_BYTES, MAX_PIPELINED, new_runtime, serve};

const PATIENCE: Duration = Duration::from_secs(60);

/// Runs `clients` against a new server, which must get all its memory back when they have left.
fn with_server(clients: impl FnOnce(SocketAddr) + Send + 'static) {
    let runtime = new_runtime().unwrap();
    let executor = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let listener = executor.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))).unwrap();
    let address = listener.local_addr().unwrap();
    executor.spawn(serve(listener, runtime.clone()));
    let finished = executor.spawn_blocking(move || {
        clients(address);
        let started = Instant::now();
        while runtime.process_count() > 0 || runtime.memory_bytes() > 0 {
            assert!(started.elapsed() < PATIENCE, "{runtime:?}");
            thread::sleep(Duration::from_millis(1));
        }
    });
    executor.block_on(finished).unwrap();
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

    fn put(&mut self, key: usize, value: &str) -> String {
        self.call(|heap| heap.term((heap.atom("put"), key, value)))
    }

    fn ask(&mut self, verb: &str, key: usize) -> String {
        self.call(|heap| heap.term((heap.atom(verb), key)))
    }
}

#[test]
fn each_connection_has_its_own_table() {
    with_server(|server| {
        let (mut first, mut second) = (Client::new(server), Client::new(server));
        assert_eq!(first.put(1, "one"), "ok");
        assert_eq!([first.ask("get", 1), second.ask("get", 1)], ["ok: one", "undefined"]);
        assert_eq!([first.ask("delete", 1), first.ask("delete", 1)], ["true", "false"]);
    });
}

#[test]
fn a_client_over_its_budget_is_dropped_and_the_rest_go_on() {
    with_server(|server| {
        let (mut greedy, mut modest, value) =
            (Client::new(server), Client::new(server), "x".repeat(4096));
        let (stored, refusal) = (0..)
            .map(|key| {
                assert_eq!(modest.put(0, &value), "ok");
                (key, greedy.put(key, &value))
            })
            .find(|(_, reply)| reply != "ok")
            .unwrap();
        assert!(refusal.starts_with("error: heap limit exceeded"), "{refusal}");
        assert!((BUDGET_BYTES * 9 / 10..BUDGET_BYTES).contains(&(stored * value.len())));
        assert_eq!(greedy.reply(), None);
        // Several budgets of garbage pass through a connection that keeps little.
        (0..4 * stored).for_each(|_| assert_eq!(modest.put(0, &value), "ok"));
        assert_eq!(modest.ask("get", 0), format!("ok: {value}"));
        assert_eq!(Client::new(server).put(0, &value), "ok");
    });
}

#[test]
fn a_bad_request_is_told_why_and_ends_only_its_connection() {
    with_server(|server| {
        let mut good = Client::new(server);
        let bad = [
            (good.packet(|heap| heap.term((1, 2))), "expected put, get or delete"),
            (good.packet(|heap| heap.atom("unheard_of")), "an atom does not exist"),
            (vec![0, 0, 0, 1, 7], "not 131"),
            ((MAX_PACKET_BYTES as u32 + 1).to_be_bytes().into(), "a packet may have at most"),
        ];
        for (packet, cause) in bad {
            let mut client = Client::new(server);
            client.socket.write_all(&packet).unwrap();
            let reply = client.reply().unwrap();
            assert!(reply.starts_with("error: ") && reply.contains(cause), "{reply}");
            assert_eq!((client.reply(), good.put(0, "")), (None, "ok".into()));
        }
    });
}

#[test]
fn pipelined_requests_are_answered_in_order() {
    with_server(|server| {
        let mut client = Client::new(server);
        let mut packets = Vec::new();
        for value in 0..MAX_PIPELINED / 2 {
            packets.extend(client.packet(|heap| heap.term((heap.atom("put"), 0, value))));
            packets.extend(client.packet(|heap| heap.term((heap.atom("get"), 0))));
        }
        client.socket.write_all(&packets).unwrap();
        for value in 0..MAX_PIPELINED / 2 {
            assert_eq!(
                [client.reply().unwrap(), client.reply().unwrap()],
                ["ok".into(), format!("{{ok,{value}}}")]
            );
        }
    });
}
