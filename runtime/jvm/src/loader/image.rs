//! The JDK's `lib/modules`, read through the JDK's own `libjimage`.

use std::ffi::{CStr, CString, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use gclab_classfile::Name;
use libloading::Library;

type Open = unsafe extern "C" fn(*const c_char, *mut i32) -> *mut c_void;
type Find = unsafe extern "C" fn(*mut c_void, *const c_char, *const c_char, *const c_char, *mut i64) -> i64;
type Read = unsafe extern "C" fn(*mut c_void, i64, *mut u8, i64) -> i64;

pub(super) struct Image {
    image: *mut c_void,
    find: Find,
    read: Read,
    _library: Library,
}

// SAFETY: an open image is read-only, and `libjimage` serves any thread.
unsafe impl Send for Image {}
// SAFETY: as for `Send`.
unsafe impl Sync for Image {}

impl Image {
    /// `libjimage` shares an open image with the class library only if both name it alike, and the class library
    /// goes by `java_home`.
    pub fn open(jdk: &Path, java_home: &Path) -> Result<Self, String> {
        let modules = java_home.join("lib/modules");
        let path = CString::new(modules.as_os_str().as_bytes()).map_err(|error| error.to_string())?;
        // SAFETY: this is the JDK's library, and these are the types that its header gives the functions.
        let opened = unsafe {
            Library::new(jdk.join("lib/libjimage.so")).and_then(|library| {
                let image = library.get::<Open>(b"JIMAGE_Open")?(path.as_ptr(), &mut 0);
                let (find, read) =
                    (*library.get(b"JIMAGE_FindResource")?, *library.get(b"JIMAGE_GetResource")?);
                Ok(Self { image, find, read, _library: library })
            })
        };
        let opened = opened.map_err(|error| error.to_string())?;
        if opened.image.is_null() {
            Err(format!("{} is not a module image", modules.display()))
        } else {
            Ok(opened)
        }
    }

    /// The class file of `class` in `module`, if there is one.
    pub fn class_file(&self, module: &CStr, class: &Name) -> Option<Vec<u8>> {
        let resource = CString::new([class.as_bytes(), b".class"].concat()).ok()?;
        let mut size = 0;
        // SAFETY: the image is open, and the strings end in NUL. An image has one version of each class, and
        // the one asked for is not read.
        let location =
            unsafe { (self.find)(self.image, module.as_ptr(), c"".as_ptr(), resource.as_ptr(), &mut size) };
        if location == 0 {
            return None;
        }
        let mut bytes = vec![0; size as usize];
        // SAFETY: the location was just found, and the buffer has the size that came with it.
        unsafe { (self.read)(self.image, location, bytes.as_mut_ptr(), size) };
        Some(bytes)
    }
}
