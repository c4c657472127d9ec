//! The handshake, in which a server proves that it has its key.
//!
//! The key is a bare Ed25519 one, as in RFC 7250, so there are no certificates to make or to renew.

use std::sync::Arc;

use quinn_proto::crypto::rustls::{QuicClientConfig, QuicServerConfig};
use rustls::client::Resumption;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::ring::{kx_group, sign};
use rustls::crypto::{
    CryptoProvider, WebPkiSupportedAlgorithms, verify_tls13_signature_with_raw_key,
};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::AlwaysResolvesServerRawPublicKeys;
use rustls::sign::CertifiedKey;
use rustls::version::TLS13;
use rustls::{ClientConfig, DigitallySignedStruct, ServerConfig, SignatureScheme};
use undangle::Result;

use super::failed;
use super::key::{Fingerprint, ServerKey};

/// The DER that comes before the 32 bytes of a private key, and of a public one, by RFC 8410.
const PRIVATE_KEY_START: &[u8] =
    b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20";
const PUBLIC_KEY_START: &[u8] = b"\x30\x2a\x30\x05\x06\x03\x2b\x65\x70\x03\x21\x00";

const SETTING_UP: &str = "cannot set up encryption";

/// What a connection is for. Two sides that differ in that fail their handshake.
#[derive(Clone, Copy)]
pub(super) struct Purpose(pub(super) &'static str);

impl Purpose {
    pub(super) const REPLICATION: Self = Self("undangle-replication");
}

#[allow(deprecated, reason = "it lacks post-quantum key exchange, but needs only a C compiler")]
fn provider() -> CryptoProvider {
    CryptoProvider { kx_groups: vec![kx_group::X25519], ..rustls::crypto::ring::default_provider() }
}

pub(super) fn server(key: &ServerKey, Purpose(purpose): Purpose) -> Result<QuicServerConfig> {
    let private = [PRIVATE_KEY_START, &key.signing_seed()].concat();
    let signer = sign::any_eddsa_type(&private.into()).map_err(failed(SETTING_UP))?;
    let public = signer.public_key().map(|key| CertificateDer::from(key.to_vec()));
    let identity = Arc::new(CertifiedKey::new(public.into_iter().collect(), signer));
    let mut config = ServerConfig::builder_with_provider(provider().into())
        .with_protocol_versions(&[&TLS13])
        .map_err(failed(SETTING_UP))?
        .with_no_client_auth()
        .with_cert_resolver(Arc::new(AlwaysResolvesServerRawPublicKeys::new(identity)));
    config.alpn_protocols = vec![purpose.into()];
    config.send_tls13_tickets = 0;
    config.try_into().map_err(failed(SETTING_UP))
}

/// Without a fingerprint, any server will do.
pub(super) fn client(
    expected: Option<Fingerprint>,
    Purpose(purpose): Purpose,
) -> Result<QuicClientConfig> {
    let provider = provider();
    let verifier = KeyVerifier { expected, algorithms: provider.signature_verification_algorithms };
    let mut config = ClientConfig::builder_with_provider(provider.into())
        .with_protocol_versions(&[&TLS13])
        .map_err(failed(SETTING_UP))?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier))
        .with_no_client_auth();
    config.alpn_protocols = vec![purpose.into()];
    (config.resumption, config.enable_sni) = (Resumption::disabled(), false);
    config.try_into().map_err(failed(SETTING_UP))
}

#[derive(Debug)]
struct KeyVerifier {
    expected: Option<Fingerprint>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for KeyVerifier {
    fn verify_server_cert(
        &self,
        key: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let found = key.strip_prefix(PUBLIC_KEY_START).map(Fingerprint::of_public_key);
        if self.expected.is_some() && found != self.expected {
            return Err(rustls::Error::General(
                "the other side has another key than expected".into(),
            ));
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        _: &[u8],
        _: &CertificateDer<'_>,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        Err(rustls::PeerIncompatible::Tls13RequiredForQuic.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        key: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature_with_raw_key(message, &key[..].into(), signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        vec![SignatureScheme::ED25519]
    }

    fn requires_raw_public_keys(&self) -> bool {
        true
    }
}
