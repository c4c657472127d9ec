//! `#[derive(Event)]`.

use heck::ToSnakeCase;
use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{DeriveInput, LitStr, Result};

pub(crate) fn implementation(input: &DeriveInput) -> Result<TokenStream> {
    let DeriveInput { ident, attrs, generics, .. } = input;
    let mut name = ident.unraw().to_string().to_snake_case();
    for attribute in attrs.iter().filter(|attribute| attribute.path().is_ident("event")) {
        attribute.parse_nested_meta(|meta| {
            if !meta.path.is_ident("name") {
                return Err(meta.error("expected `name = \"...\"`"));
            }
            name = meta.value()?.parse::<LitStr>()?.value();
            Ok(())
        })?;
    }
    let (parameters, arguments, bounds) = generics.split_for_impl();
    Ok(quote! {
        impl #parameters ::undangle::Event for #ident #arguments #bounds {
            const NAME: &'static str = #name;

            fn conversion() -> ::core::option::Option<::undangle::__derive::Conversion<Self>> {
                #[allow(unused_imports)]
                use ::undangle::__derive::{EventHasSerde as _, EventLacksSerde as _};
                (&::undangle::__derive::Probe::<Self>::NEW).conversion()
            }
        }
    })
}
