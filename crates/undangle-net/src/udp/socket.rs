//! A socket that never waits.

use std::io::{self, ErrorKind};
use std::net::{SocketAddr, UdpSocket};

use socket2::SockRef;

/// The most that one update reads, so that a flood cannot keep it from returning.
const MAX_READS_PER_UPDATE: usize = 4096;

/// More than either side ever sends in one.
const LONGEST_DATAGRAM: usize = 1500;

/// Room for one tick's packets to or from many clients.
const BUFFER_BYTES: usize = 4 << 20;

pub(super) struct Socket {
    socket: UdpSocket,
    pub(super) address: SocketAddr,
}

impl Socket {
    pub(super) fn new(socket: UdpSocket) -> io::Result<Self> {
        socket.set_nonblocking(true)?;
        // A system may give less, or refuse. Then more is lost in a burst, and is sent again.
        let options = SockRef::from(&socket);
        _ = options.set_recv_buffer_size(BUFFER_BYTES);
        _ = options.set_send_buffer_size(BUFFER_BYTES);
        Ok(Self { address: socket.local_addr()?, socket })
    }

    /// Takes the datagrams that have come, each with its sender's address.
    pub(super) fn receive(&self) -> Vec<(SocketAddr, Vec<u8>)> {
        let (mut datagrams, mut buffer) = (Vec::new(), [0; LONGEST_DATAGRAM]);
        for _ in 0..MAX_READS_PER_UPDATE {
            match self.socket.recv_from(&mut buffer) {
                Ok((len, sender)) => datagrams.push((sender, buffer[..len].to_vec())),
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                // Any sender can cause an error: on Windows, by a datagram that is too long.
                Err(_) => {}
            }
        }
        datagrams
    }

    /// Sends a datagram. One that the system has no room for is lost, as it might be on its way.
    pub(super) fn send(&self, datagram: &[u8], receiver: SocketAddr) -> io::Result<()> {
        match self.socket.send_to(datagram, receiver) {
            Err(error) if error.kind() != ErrorKind::WouldBlock => Err(error),
            _ => Ok(()),
        }
    }
}
