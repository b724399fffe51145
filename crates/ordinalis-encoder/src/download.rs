//! Requests to the hub.

use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use ring::digest::{Context, SHA256};
use ureq::config::RedirectAuthHeaders;
use ureq::http::Response;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::WithoutBody;
use ureq::{Agent, Body, RequestBuilder};

use crate::error::advance;
use crate::hub::variable;
use crate::source::{hex, is_plain_name, is_sha256};
use crate::{Error, Result, Watch};

const MEGABYTE: u64 = 1_000_000;
const MOST_REDIRECTS: usize = 10;

#[derive(Clone)]
pub(crate) struct Client {
    agent: Agent,
    endpoint: String,
    token: Option<String>,
}

/// What the hub says about one file.
pub(crate) struct Listing {
    pub(crate) commit: String,
    /// For a large file, its SHA-256.
    pub(crate) etag: String,
    size: Option<u64>,
}

impl Client {
    pub(crate) fn new(token: Option<String>) -> Self {
        let patience = variable("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|text| text.parse().ok());
        let patience = Some(Duration::from_secs(patience.unwrap_or(10_u32).into()));
        #[allow(
            deprecated,
            reason = "it has no post-quantum algorithms, but the other takes minutes to build"
        )]
        let provider = rustls::crypto::ring::default_provider();
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(provider));
        let config = Agent::config_builder()
            .tls_config(tls.build())
            .user_agent(concat!("ordinalis/", env!("CARGO_PKG_VERSION")))
            .http_status_as_error(false)
            .redirect_auth_headers(RedirectAuthHeaders::SameHost)
            .timeout_connect(patience)
            .timeout_per_read(patience);
        let endpoint = variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());
        let endpoint = endpoint.trim_end_matches('/').to_owned();
        Self { agent: config.build().new_agent(), endpoint, token }
    }

    pub(crate) fn address(&self, name: &str, revision: &str, file: &str) -> String {
        format!("{}/{name}/resolve/{revision}/{file}", self.endpoint)
    }

    /// A file's listing, or `None` if there is no such file.
    pub(crate) fn look_up(&self, address: &str) -> Result<Option<Listing>> {
        let mut address = address.to_owned();
        for _ in 0..MOST_REDIRECTS {
            // A large file's listing comes with the redirect to its store, and not from there.
            let request = self.agent.head(&address).config().max_redirects(0).build();
            let response = self.send(request, &address)?;
            let header = |name| response.headers().get(name)?.to_str().ok();
            let status = response.status();
            if status.is_redirection()
                && let Some(path) = header("location").filter(|to| to.starts_with('/'))
            {
                let origin: Vec<&str> = self.endpoint.split('/').take(3).collect();
                address = origin.join("/") + path;
                continue;
            }
            if status == 404 {
                return Ok(None);
            }
            ensure_accepted(&response, &address)?;
            let etag = header("x-linked-etag").or(header("etag"));
            let etag = etag.map(|etag| etag.trim_start_matches("W/").trim_matches('"'));
            let [Some(commit), Some(etag)] = [header("x-repo-commit"), etag]
                .map(|name| name.filter(|name| is_plain_name(name)).map(str::to_owned))
            else {
                break;
            };
            let size = header("content-length").filter(|_| status.is_success());
            let size = header("x-linked-size").or(size).and_then(|size| size.parse().ok());
            return Ok(Some(Listing { commit, etag, size }));
        }
        let fault = format!("{} does not answer as the Hugging Face hub does", self.endpoint);
        Err(Error::unavailable(fault, "check HF_ENDPOINT, and any proxy"))
    }

    /// Hands a file to `keep` in parts, and fails unless they were all that was listed.
    pub(crate) fn download(
        &self,
        address: &str,
        listing: &Listing,
        mut keep: impl FnMut(&[u8]) -> Result<()>,
        watch: &dyn Watch,
    ) -> Result<()> {
        let broken = |cause: String| {
            let fault = format!("the download of {address} is broken: {cause}");
            Error::unavailable(fault, "try again; nothing of that file was kept")
        };
        let response = self.send(self.agent.get(address), address)?;
        ensure_accepted(&response, address)?;
        watch.begin("MB downloaded", (listing.size.unwrap_or(0) / MEGABYTE) as usize);
        let (mut body, mut digest) = (response.into_body().into_reader(), Context::new(&SHA256));
        let (mut buffer, mut size) = (vec![0; 1 << 16], 0);
        while listing.size.is_none_or(|listed| size <= listed) {
            let count = body.read(&mut buffer).map_err(|cause| broken(cause.to_string()))?;
            if count == 0 {
                break;
            }
            keep(&buffer[..count])?;
            digest.update(&buffer[..count]);
            advance(watch, ((size % MEGABYTE + count as u64) / MEGABYTE) as usize)?;
            size += count as u64;
        }
        if let Some(listed) = listing.size.filter(|&listed| listed != size) {
            return Err(broken(format!("{size} bytes came, of {listed}")));
        }
        if is_sha256(&listing.etag) && hex(digest.finish().as_ref()) != listing.etag {
            return Err(broken("its SHA-256 is not the one that the hub lists".into()));
        }
        Ok(())
    }

    fn send(&self, request: RequestBuilder<WithoutBody>, address: &str) -> Result<Response<Body>> {
        let request = match &self.token {
            Some(token) => request.header("authorization", format!("Bearer {token}")),
            None => request,
        };
        request.call().map_err(|cause| {
            Error::unavailable(
                format!("{address} cannot be reached: {cause}"),
                "check the connection and HF_ENDPOINT, or name a folder that holds the model",
            )
        })
    }
}

fn ensure_accepted(response: &Response<Body>, address: &str) -> Result<()> {
    let hint = match response.status().as_u16() {
        ..=399 => return Ok(()),
        // The hub does not tell strangers whether a private model exists.
        401 | 403 => {
            "check the name of the model or folder; a private or gated model needs HF_TOKEN"
        }
        _ => "try again later",
    };
    Err(Error::unavailable(format!("{address} answers {}", response.status()), hint))
}
