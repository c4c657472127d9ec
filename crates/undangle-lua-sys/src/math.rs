//! Lua's mathematical functions, from the `libm` crate, which gives the same digits on every platform.

macro_rules! export {
    ($($name:ident($($argument:ident),+))*) => {$(
        // SAFETY: nothing else has a symbol with this project's prefix.
        #[unsafe(export_name = concat!("undangle_", stringify!($name)))]
        extern "C" fn $name($($argument: f64),+) -> f64 {
            libm::$name($($argument),+)
        }
    )*};
}

export! {
    acos(x) asin(x) atan2(y, x) cos(x) cosh(x) exp(x) log(x) log10(x) log2(x) pow(x, y) sin(x) sinh(x)
    tan(x) tanh(x)
}
