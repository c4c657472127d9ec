//! What one side has for the other, where the transport has datagrams.

/// One tick's bytes for a transport that has both a stream and datagrams; see
/// [`Server::send_packets`](crate::Server::send_packets).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Packets {
    /// These must all arrive, and in order. They are for the other side's `receive`.
    pub stream: Vec<u8>,
    /// These may be lost, doubled or overtaken, but not cut or joined. Each takes at most 1,150 bytes, and
    /// is for the other side's `receive_datagram` during the same connection.
    pub datagrams: Vec<Vec<u8>>,
}
