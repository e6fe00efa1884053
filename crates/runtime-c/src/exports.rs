//! Where C's arguments become safe ones. It is the one place that takes the caller at its word.

/// Exports functions that are written in safe Rust.
///
/// An argument whose type is one of [`arguments`](crate::arguments) is exported as the pointers and
/// numbers that `export!` gives for it. Any other is exported as it stands.
macro_rules! exports {
    ($($(#[doc = $doc:literal])* fn $name:ident($($list:tt)*) -> th_status $body:block)*) => {$(
        export!([$name ($($doc)*) $body] $($list)*,);
    )*};
}

/// Takes one function's arguments in turn, and moves each into the brackets as its name, its safe
/// type, and what C passes for it.
macro_rules! export {
    ([$($f:tt)*] $a:ident: Out<$t:ty>, $($more:tt)*) => {
        export!([$($f)* {$a: Out<$t> = promised($a: *mut $t)}] $($more)*);
    };
    ([$($f:tt)*] $a:ident: In<$t:ty>, $($more:tt)*) => {
        export!([$($f)* {$a: In<$t> = promised($a: *const $t)}] $($more)*);
    };
    ([$($f:tt)*] $a:ident: Given $(<$meaning:ty>)?, $($more:tt)*) => {
        export!([$($f)* {$a: Given $(<$meaning>)? = promised($a: Word)}] $($more)*);
    };
    ([$($f:tt)*] $a:ident: Number<$meaning:ty>, $($more:tt)*) => {
        export!([$($f)* {$a: Number<$meaning> = promised($a: usize)}] $($more)*);
    };
    ([$($f:tt)*] ($a:ident, $n:ident): Items<$t:ty $(, $meaning:ty)?>, $($more:tt)*) => {
        export!([$($f)* {$a: Items<$t $(, $meaning)?> = promised($a: *const $t, $n: usize)}] $($more)*);
    };
    ([$($f:tt)*] ($a:ident, $n:ident): Room<$t:ty>, $($more:tt)*) => {
        export!([$($f)* {$a: Room<$t> = promised($a: *mut $t, $n: usize)}] $($more)*);
    };
    ([$($f:tt)*] ($a:ident, $release:ident): Owned, $($more:tt)*) => {
        export!([$($f)* {$a: Owned = promised($a: *mut c_void, $release: th_release)}] $($more)*);
    };
    ([$($f:tt)*] ($a:ident, $n:ident, $release:ident): Weighed, $($more:tt)*) => {
        export!([$($f)* {
            $a: Weighed = promised($a: *mut c_void, $n: usize, $release: th_release)
        }] $($more)*);
    };
    ([$($f:tt)*] ($a:ident, $data:ident, $release:ident): Callback, $($more:tt)*) => {
        export!([$($f)* {
            $a: Callback = promised($a: th_notify, $data: *mut c_void, $release: th_release)
        }] $($more)*);
    };
    ([$($f:tt)*] $a:ident: $t:ty, $($more:tt)*) => {
        export!([$($f)* {$a: $t = plain($a: $t)}] $($more)*);
    };

    (
        [$name:ident ($($doc:literal)*) $body:block
            $({$a:ident: $safe:ty = $how:ident($($part:ident: $raw:ty),+)})*] $(,)?
    ) => {
        $(#[doc = $doc])*
        ///
        /// # Safety
        /// The caller keeps [the crate's contract](crate#safety), and what is asked of it above.
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($($($part: $raw),+),*) -> th_status {
            #[inline(always)]
            fn safe($($a: $safe),*) -> th_status $body
            safe($(export!(@$how $($part),+)),*)
        }
    };
    (@plain $value:ident) => { $value };
    (@promised $($part:ident),+) => {
        // SAFETY: what each type of argument asks is a clause of the exported function's contract,
        // which holds until it returns. `safe` has the argument for a lifetime that it cannot extend.
        unsafe { $crate::arguments::Promised::new(($($part,)+)) }
    };
}
