//! The few calls of the system's GSSAPI library (RFC 2744) that a Kerberos login needs.
//!
//! This is the crate's only `unsafe` code. The crates that wrap GSSAPI link to it when they are built, so a
//! build would need its headers, and the program would not start on a host without it. Here it is loaded
//! when a URL first asks for Kerberos.
//!
//! Each call is sound because its signature is the RFC's, each pointer is to a live value or is null where
//! the RFC allows that, the library only reads its inputs, and each thing that it allocates is released once.
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::LazyLock;

use libloading::Library;

/// MIT's, Heimdal's and Apple's.
const LIBRARIES: [&str; 3] =
    ["libgssapi_krb5.so.2", "libgssapi.so.3", "/System/Library/Frameworks/GSS.framework/GSS"];
/// 1.2.840.113554.1.2.2, and its name types .1 for a principal and 1.2.840.113554.1.2.1.4 for `service@host`.
const KERBEROS: &[u8] = b"\x2a\x86\x48\x86\xf7\x12\x01\x02\x02";
const PRINCIPAL: &[u8] = b"\x2a\x86\x48\x86\xf7\x12\x01\x02\x02\x01";
const SERVICE_AT_HOST: &[u8] = b"\x2a\x86\x48\x86\xf7\x12\x01\x02\x01\x04";

/// Mutual authentication, no replay, in sequence, confidentiality and integrity.
pub(super) const PROTECTED_CHANNEL: u32 = 2 | 4 | 8 | 16 | 32;
pub(super) const ONE_TOKEN: u32 = 0;
const CONTINUE_NEEDED: u32 = 1;

type Handle = *mut c_void;

#[repr(C)]
struct Buffer {
    length: usize,
    value: *const u8,
}

#[repr(C)]
#[cfg_attr(all(target_os = "macos", target_arch = "x86_64"), repr(packed(2)))]
struct Oid {
    length: u32,
    elements: *const u8,
}

type InitContext = unsafe extern "C" fn(
    *mut u32,
    Handle,
    *mut Handle,
    Handle,
    *const Oid,
    u32,
    u32,
    Handle,
    *const Buffer,
    *mut *const Oid,
    *mut Buffer,
    *mut u32,
    *mut u32,
) -> u32;

struct Api {
    import_name: unsafe extern "C" fn(*mut u32, *const Buffer, *const Oid, *mut Handle) -> u32,
    init_context: InitContext,
    wrap: unsafe extern "C" fn(
        *mut u32,
        Handle,
        i32,
        u32,
        *const Buffer,
        *mut i32,
        *mut Buffer,
    ) -> u32,
    unwrap: unsafe extern "C" fn(
        *mut u32,
        Handle,
        *const Buffer,
        *mut Buffer,
        *mut i32,
        *mut u32,
    ) -> u32,
    display_status:
        unsafe extern "C" fn(*mut u32, u32, i32, *const Oid, *mut u32, *mut Buffer) -> u32,
    release_buffer: unsafe extern "C" fn(*mut u32, *mut Buffer) -> u32,
    release_name: unsafe extern "C" fn(*mut u32, *mut Handle) -> u32,
    delete_context: unsafe extern "C" fn(*mut u32, *mut Handle, *mut Buffer) -> u32,
    /// In a static, so it is never unloaded.
    _library: Library,
}

static API: LazyLock<Option<Api>> =
    LazyLock::new(|| LIBRARIES.into_iter().find_map(|name| Api::load(name).ok()));

#[derive(Debug)]
pub(super) enum GssError {
    NoLibrary,
    Status { major: u32, minor: u32, text: String },
}

#[derive(Clone, Copy)]
pub(super) enum Name<'a> {
    Principal(&'a str),
    /// The library finds the host's canonical name and its realm, as krb5.conf says.
    ServiceAtHost(&'a str),
}

/// Whether a message is encrypted, besides being signed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sealing {
    Signed = 0,
    Encrypted = 1,
}

/// A security context with one server, from the user's ticket cache.
pub(super) struct Context {
    api: &'static Api,
    name: Handle,
    handle: Handle,
    flags: u32,
    pub is_established: bool,
}

// SAFETY: a context belongs to no thread, and `&mut self` keeps two from using it at once.
unsafe impl Send for Context {}

impl Buffer {
    const EMPTY: Self = Self { length: 0, value: null() };

    fn of(bytes: &[u8]) -> Self {
        Self { length: bytes.len(), value: bytes.as_ptr() }
    }
}

impl Oid {
    fn of(bytes: &'static [u8]) -> Self {
        Self { length: u32::try_from(bytes.len()).unwrap_or_default(), elements: bytes.as_ptr() }
    }
}

impl Api {
    fn load(name: &str) -> Result<Self, libloading::Error> {
        // SAFETY: a GSSAPI library is made to be loaded at run time, and the types above are the RFC's.
        unsafe {
            let library = Library::new(name)?;
            Ok(Self {
                import_name: *library.get("gss_import_name")?,
                init_context: *library.get("gss_init_sec_context")?,
                wrap: *library.get("gss_wrap")?,
                unwrap: *library.get("gss_unwrap")?,
                display_status: *library.get("gss_display_status")?,
                release_buffer: *library.get("gss_release_buffer")?,
                release_name: *library.get("gss_release_name")?,
                delete_context: *library.get("gss_delete_sec_context")?,
                _library: library,
            })
        }
    }

    /// `buffer` is empty, or the library has filled it.
    fn take(&self, mut buffer: Buffer) -> Vec<u8> {
        if buffer.value.is_null() {
            return Vec::new();
        }
        // SAFETY: the library has allocated that many bytes, and they are copied before they are released.
        unsafe {
            let bytes = std::slice::from_raw_parts(buffer.value, buffer.length).to_vec();
            (self.release_buffer)(&mut 0, &raw mut buffer);
            bytes
        }
    }

    /// Any status but 0 is an error, also one that only says that a message is replayed or out of order.
    fn check(&self, major: u32, minor: u32) -> Result<(), GssError> {
        if major == 0 {
            return Ok(());
        }
        let (code, kind) = if minor == 0 { (major, 1) } else { (minor, 2) };
        let mut text = Buffer::EMPTY;
        // SAFETY: see the module's comment. A null mechanism is the default one.
        unsafe { (self.display_status)(&mut 0, code, kind, null(), &mut 0, &raw mut text) };
        let text = String::from_utf8_lossy(&self.take(text)).into_owned();
        Err(GssError::Status { major, minor, text })
    }
}

impl Context {
    pub(super) fn new(server: Name<'_>, flags: u32) -> Result<Self, GssError> {
        let api = API.as_ref().ok_or(GssError::NoLibrary)?;
        let (text, kind) = match server {
            Name::Principal(text) => (Buffer::of(text.as_bytes()), Oid::of(PRINCIPAL)),
            Name::ServiceAtHost(text) => (Buffer::of(text.as_bytes()), Oid::of(SERVICE_AT_HOST)),
        };
        let (mut minor, mut name) = (0, null_mut());
        // SAFETY: see the module's comment.
        let major = unsafe {
            (api.import_name)(&raw mut minor, &raw const text, &raw const kind, &raw mut name)
        };
        api.check(major, minor)?;
        Ok(Self { api, name, handle: null_mut(), flags, is_established: false })
    }

    /// Takes the server's token, which is empty at first, and gives the next one for it.
    pub(super) fn step(&mut self, token: &[u8]) -> Result<Vec<u8>, GssError> {
        let (input, mechanism) = (Buffer::of(token), Oid::of(KERBEROS));
        let (mut minor, mut output) = (0, Buffer::EMPTY);
        // SAFETY: see the module's comment. Null asks for the default credentials, and for no channel bindings.
        let major = unsafe {
            (self.api.init_context)(
                &raw mut minor,
                null_mut(),
                &raw mut self.handle,
                self.name,
                &raw const mechanism,
                self.flags,
                0,
                null_mut(),
                &raw const input,
                null_mut(),
                &raw mut output,
                null_mut(),
                null_mut(),
            )
        };
        let output = self.api.take(output);
        self.api.check(major & !CONTINUE_NEEDED, minor)?;
        self.is_established = major & CONTINUE_NEEDED == 0;
        Ok(output)
    }

    pub(super) fn wrap(
        &mut self,
        message: &[u8],
        sealing: Sealing,
    ) -> Result<(Vec<u8>, Sealing), GssError> {
        let input = Buffer::of(message);
        let (mut minor, mut is_encrypted, mut output) = (0, 0, Buffer::EMPTY);
        // SAFETY: see the module's comment.
        let major = unsafe {
            (self.api.wrap)(
                &raw mut minor,
                self.handle,
                sealing as i32,
                0,
                &raw const input,
                &raw mut is_encrypted,
                &raw mut output,
            )
        };
        self.outcome(major, minor, output, is_encrypted)
    }

    pub(super) fn unwrap(&mut self, message: &[u8]) -> Result<(Vec<u8>, Sealing), GssError> {
        // Some libraries decrypt in place, whatever the RFC says.
        let mut copy = message.to_vec();
        let input = Buffer { length: copy.len(), value: copy.as_mut_ptr() };
        let (mut minor, mut is_encrypted, mut output) = (0, 0, Buffer::EMPTY);
        // SAFETY: see the module's comment.
        let major = unsafe {
            (self.api.unwrap)(
                &raw mut minor,
                self.handle,
                &raw const input,
                &raw mut output,
                &raw mut is_encrypted,
                null_mut(),
            )
        };
        self.outcome(major, minor, output, is_encrypted)
    }

    fn outcome(
        &self,
        major: u32,
        minor: u32,
        output: Buffer,
        is_encrypted: i32,
    ) -> Result<(Vec<u8>, Sealing), GssError> {
        let output = self.api.take(output);
        self.api.check(major, minor)?;
        Ok((output, if is_encrypted == 0 { Sealing::Signed } else { Sealing::Encrypted }))
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: the library has allocated both, and nothing uses them after this.
        unsafe {
            if !self.handle.is_null() {
                (self.api.delete_context)(&mut 0, &raw mut self.handle, null_mut());
            }
            (self.api.release_name)(&mut 0, &raw mut self.name);
        }
    }
}
