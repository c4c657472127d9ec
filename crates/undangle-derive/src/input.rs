//! What the derive needs to know about a type.

use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{Attribute, Data, DeriveInput, Error, Generics, Ident, LitStr, Member, Result};

pub(crate) struct Type<'a> {
    pub(crate) ident: &'a Ident,
    pub(crate) generics: &'a Generics,
    /// The name that scripts use.
    pub(crate) name: String,
    pub(crate) is_transient: bool,
    pub(crate) body: Body,
}

pub(crate) enum Body {
    Struct(Record),
    Enum(Vec<Record>),
    /// A struct that shows as its one field.
    Transparent(Member, Box<syn::Type>),
}

/// A struct, or one variant of an enum.
pub(crate) struct Record {
    /// `Self` or `Self::Variant`.
    pub(crate) path: TokenStream,
    pub(crate) name: String,
    pub(crate) shown: Vec<Member>,
    /// The types of those shown.
    pub(crate) types: Vec<syn::Type>,
    pub(crate) skipped: Vec<Member>,
}

impl<'a> Type<'a> {
    pub(crate) fn parse(input: &'a DeriveInput) -> Result<Self> {
        if let Some(lifetime) = input.generics.lifetimes().next() {
            return Err(Error::new_spanned(lifetime, "a reflected type cannot borrow"));
        }
        let Options { name, is_transient, is_transparent } = Options::parse(&input.attrs)?;
        if is_transient && !input.generics.params.is_empty() {
            let message = "a generic type is marked by `World::mark_transient`, once for each use";
            return Err(Error::new_spanned(&input.ident, message));
        }
        let name = name.unwrap_or_else(|| input.ident.unraw().to_string());
        let body = match &input.data {
            Data::Struct(data) if is_transparent && data.fields.len() == 1 => {
                let mut fields = data.fields.members().zip(&data.fields);
                let (member, field) = fields.next().expect("it has one");
                Body::Transparent(member, Box::new(field.ty.clone()))
            }
            _ if is_transparent => {
                return Err(Error::new_spanned(
                    &input.ident,
                    "only a struct of one field can be transparent",
                ));
            }
            Data::Struct(data) => {
                Body::Struct(Record::parse(quote!(Self), name.clone(), &data.fields)?)
            }
            Data::Enum(data) if !data.variants.is_empty() => {
                Body::Enum(data.variants.iter().map(Record::of_variant).collect::<Result<_>>()?)
            }
            _ => {
                let message = "Reflect needs a struct, or an enum with at least one variant";
                return Err(Error::new_spanned(&input.ident, message));
            }
        };
        Ok(Self { ident: &input.ident, generics: &input.generics, name, is_transient, body })
    }
}

impl Record {
    fn of_variant(variant: &syn::Variant) -> Result<Self> {
        if let Some(attribute) = ours(&variant.attrs).next() {
            return Err(Error::new_spanned(attribute, "a variant takes no `reflect` attribute"));
        }
        let ident = &variant.ident;
        Self::parse(quote!(Self::#ident), ident.unraw().to_string(), &variant.fields)
    }

    fn parse(path: TokenStream, name: String, fields: &syn::Fields) -> Result<Self> {
        let mut record =
            Self { path, name, shown: Vec::new(), types: Vec::new(), skipped: Vec::new() };
        for (field, member) in fields.iter().zip(fields.members()) {
            match is_skipped(&field.attrs)? {
                true => record.skipped.push(member),
                false => {
                    record.shown.push(member);
                    record.types.push(field.ty.clone());
                }
            }
        }
        Ok(record)
    }

    /// None for a tuple struct or tuple variant.
    pub(crate) fn field_names(&self) -> Vec<String> {
        let name = |member: &Member| match member {
            Member::Named(ident) => Some(ident.unraw().to_string()),
            Member::Unnamed(_) => None,
        };
        self.shown.iter().filter_map(name).collect()
    }
}

/// The fields of a struct, for a derive that takes nothing else.
pub(crate) fn struct_fields<'a>(input: &'a DeriveInput, derive: &str) -> Result<&'a syn::Fields> {
    match &input.data {
        Data::Struct(data) => Ok(&data.fields),
        _ => Err(Error::new_spanned(&input.ident, format_args!("{derive} needs a struct"))),
    }
}

fn ours(attributes: &[Attribute]) -> impl Iterator<Item = &Attribute> {
    attributes.iter().filter(|attribute| attribute.path().is_ident("reflect"))
}

/// What a type's own attributes say.
#[derive(Default)]
struct Options {
    name: Option<String>,
    is_transient: bool,
    is_transparent: bool,
}

impl Options {
    fn parse(attributes: &[Attribute]) -> Result<Self> {
        let mut options = Self::default();
        for attribute in ours(attributes) {
            attribute.parse_nested_meta(|meta| {
                match meta.path.get_ident().map(Ident::to_string).as_deref() {
                    Some("name") => options.name = Some(capitalised(meta.value()?.parse()?)?),
                    Some("transient") => options.is_transient = true,
                    Some("transparent") => options.is_transparent = true,
                    _ => {
                        return Err(meta.error(
                            "a type takes only `name = \"...\"`, `transient` and `transparent`",
                        ));
                    }
                }
                Ok(())
            })?;
        }
        Ok(options)
    }
}

fn capitalised(name: LitStr) -> Result<String> {
    match name.value().starts_with(char::is_uppercase) {
        true => Ok(name.value()),
        false => Err(Error::new_spanned(name, "a name starts with a capital letter")),
    }
}

fn is_skipped(attributes: &[Attribute]) -> Result<bool> {
    let mut skipped = false;
    for attribute in ours(attributes) {
        attribute.parse_nested_meta(|meta| {
            skipped = meta.path.is_ident("skip");
            if skipped { Ok(()) } else { Err(meta.error("a field takes only `skip`")) }
        })?;
    }
    Ok(skipped)
}
