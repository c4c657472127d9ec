//! `#[derive(GameState)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Error, Result};

pub(crate) fn implementation(input: &DeriveInput) -> Result<TokenStream> {
    let ident = &input.ident;
    let variants = match &input.data {
        Data::Enum(data) if !data.variants.is_empty() && input.generics.params.is_empty() => {
            &data.variants
        }
        _ => {
            let message =
                "GameState needs an enum with at least one variant, and no generic parameter";
            return Err(Error::new_spanned(ident, message));
        }
    };
    if let Some(variant) = variants.iter().find(|variant| !variant.fields.is_empty()) {
        let message = "a game state has no fields; keep its data in a resource";
        return Err(Error::new_spanned(&variant.fields, message));
    }
    // As with `Default`, a variant that is marked so comes first.
    let mut variants = Vec::from_iter(variants);
    variants.sort_by_key(|variant| !variant.attrs.iter().any(|it| it.path().is_ident("default")));

    let (name, variants) =
        (ident.unraw().to_string(), Vec::from_iter(variants.iter().map(|it| &it.ident)));
    let names: Vec<String> = variants.iter().map(|variant| variant.unraw().to_string()).collect();
    Ok(quote! {
        #[automatically_derived]
        impl ::undangle::GameState for #ident {
            const NAME: &'static str = #name;
            const ALL: &'static [Self] = &[#(Self::#variants {}),*];

            fn name(self) -> &'static str {
                match self { #(Self::#variants {} => #names,)* }
            }
        }
    })
}
