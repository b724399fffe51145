//! The libraries' public items, compared with the snapshot in `surface/rust.txt`.
//!
//! A line may be added, but never changed or removed once it is released. `UPDATE_SURFACE=1` rewrites the file.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use ordinalis::metrics::Metric;
use ordinalis::{Learner, Result};
use quote::ToTokens;
use syn::{Attribute, Fields, ImplItem, Item, ItemImpl, Type, UseTree, Visibility};

#[test]
fn the_public_items_are_those_of_the_snapshot() {
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let mut text = String::new();
    for name in ["ordinalis", "ordinalis-io", "ordinalis-report"] {
        text.extend(
            surface(&crates.join(name).join("src")).iter().map(|line| format!("{name}: {line}\n")),
        );
    }
    let snapshot = crates.join("../surface/rust.txt");
    if std::env::var_os("UPDATE_SURFACE").is_some() {
        fs::write(&snapshot, &text).unwrap();
    }
    let before = fs::read_to_string(snapshot).unwrap();
    let (before, now): (BTreeSet<_>, BTreeSet<_>) =
        (before.lines().collect(), text.lines().collect());
    assert!(
        before == now,
        "gone: {:#?}\nnew: {:#?}",
        before.difference(&now).collect::<Vec<_>>(),
        now.difference(&before).collect::<Vec<_>>()
    );
}

/// A macro writes `Learner`, so the compiler must hold it to its shape.
#[test]
fn the_learners_keep_their_names_and_methods() {
    let named: fn(&str) -> Result<Learner> = Learner::named;
    let name: fn(&Learner) -> &'static str = Learner::name;
    let variants = [
        Learner::Auto(Default::default()),
        Learner::Linear(Default::default()),
        Learner::Boost(Default::default()),
        Learner::Net(Default::default()),
        Learner::Neighbors(Default::default()),
        Learner::Margin(Default::default()),
        Learner::FrankHall(Default::default()),
        Learner::Multiclass(Default::default()),
        Learner::Regression(Default::default()),
    ];
    assert_eq!(variants.each_ref().map(name), Learner::NAMES);
    assert!(variants.iter().all(|learner| named(name(learner)).unwrap() == *learner));
}

/// Likewise for `Metric`.
#[test]
fn the_metrics_keep_their_names_and_methods() {
    use Metric::*;

    let _: fn(Metric) -> &'static str = Metric::meaning;
    let _: fn(Metric) -> bool = Metric::higher_is_better;
    let variants =
        [Mae, ZeroOne, OffBy2, Qwk, LinearKappa, CIndex, MacroMae, MacroF1, Rps, LogLoss];
    assert!(variants.iter().all(|metric| Metric::ALL.contains(metric)));
    let names = "mae zero_one off_by_2 qwk linear_kappa c_index macro_mae macro_f1 rps log_loss";
    assert_eq!(variants.map(Metric::name).join(" "), names);
}

fn surface(source: &Path) -> BTreeSet<String> {
    let items: Vec<Item> = files(source).iter().flat_map(|file| parse(file)).collect();
    let mut names = BTreeSet::new();
    exported(&source.join("lib.rs"), &mut names);
    let own_trait =
        |item: &Item| if let Item::Trait(own) = item { Some(own.ident.to_string()) } else { None };
    let own_traits: BTreeSet<String> = items.iter().filter_map(own_trait).collect();
    let mut lines = BTreeSet::new();
    for item in &items {
        match (item, public_name(item).filter(|name| names.contains(name))) {
            (Item::Struct(one), Some(name)) => {
                lines.insert(format!(
                    "struct {name}{}{}",
                    spelled(&one.generics),
                    promises(&one.attrs)
                ));
                let public = one.fields.iter().filter(|field| is_public(&field.vis, &field.attrs));
                lines.extend(public.map(|field| {
                    format!("{name}.{}: {}", spelled(&field.ident), spelled(&field.ty))
                }));
            }
            (Item::Enum(one), Some(name)) => {
                lines.insert(format!(
                    "enum {name}{}{}",
                    spelled(&one.generics),
                    promises(&one.attrs)
                ));
                lines.extend(one.variants.iter().map(|variant| {
                    format!("{name}::{}{}", variant.ident, contents(&variant.fields))
                }));
            }
            (Item::Fn(one), Some(_)) => drop(lines.insert(spelled(&one.sig))),
            (Item::Type(one), Some(name)) => drop(lines.insert(format!(
                "type {name}{} = {}",
                spelled(&one.generics),
                spelled(&one.ty)
            ))),
            (Item::Impl(block), _) => lines.extend(members(block, &names, &own_traits)),
            _ => {}
        }
    }
    lines
}

/// The names that a module gives its users, with those of its public modules.
fn exported(module: &Path, names: &mut BTreeSet<String>) {
    fn leaves(tree: &UseTree, names: &mut BTreeSet<String>) {
        match tree {
            UseTree::Path(path) => leaves(&path.tree, names),
            UseTree::Group(group) => group.items.iter().for_each(|tree| leaves(tree, names)),
            UseTree::Name(name) => drop(names.insert(name.ident.to_string())),
            _ => panic!("exports are listed by their own names"),
        }
    }
    for item in parse(module) {
        match &item {
            Item::Use(one) if is_public(&one.vis, &one.attrs) => leaves(&one.tree, names),
            Item::Mod(one) if is_public(&one.vis, &one.attrs) => {
                exported(&module.with_file_name(one.ident.to_string()).join("mod.rs"), names)
            }
            _ => names.extend(public_name(&item)),
        }
    }
}

fn members(
    block: &ItemImpl,
    names: &BTreeSet<String>,
    own_traits: &BTreeSet<String>,
) -> Vec<String> {
    let last = |path: &syn::Path| path.segments.last().unwrap().ident.to_string();
    let Type::Path(owner) = &*block.self_ty else { return Vec::new() };
    let owner = last(&owner.path);
    let member = |item: &ImplItem| match item {
        ImplItem::Fn(one) if is_public(&one.vis, &one.attrs) => {
            Some(format!("{owner}::{}", spelled(&one.sig).replacen("fn ", "", 1)))
        }
        ImplItem::Const(one) if is_public(&one.vis, &one.attrs) => {
            Some(format!("{owner}::{}: {}", one.ident, spelled(&one.ty)))
        }
        _ => None,
    };
    match &block.trait_ {
        _ if !names.contains(&owner) => Vec::new(),
        Some((_, path, _)) if own_traits.contains(&last(path)) => Vec::new(),
        Some((_, path, _)) => {
            vec![format!("{owner} implements {}", spelled(path.segments.last().unwrap()))]
        }
        None => block.items.iter().filter_map(member).collect(),
    }
}

fn public_name(item: &Item) -> Option<String> {
    let (visibility, attributes, name) = match item {
        Item::Struct(one) => (&one.vis, &one.attrs, &one.ident),
        Item::Enum(one) => (&one.vis, &one.attrs, &one.ident),
        Item::Fn(one) => (&one.vis, &one.attrs, &one.sig.ident),
        Item::Type(one) => (&one.vis, &one.attrs, &one.ident),
        _ => return None,
    };
    is_public(visibility, attributes).then(|| name.to_string())
}

fn is_public(visibility: &Visibility, attributes: &[Attribute]) -> bool {
    matches!(visibility, Visibility::Public(_))
        && attributes.iter().all(|one| spelled(&one.meta) != "doc(hidden)")
}

/// The attributes that users' code depends on.
fn promises(attributes: &[Attribute]) -> String {
    let kept = attributes
        .iter()
        .filter(|one| one.path().is_ident("derive") || one.path().is_ident("non_exhaustive"));
    kept.map(|one| format!(" {}", spelled(&one.meta))).collect()
}

fn contents(fields: &Fields) -> String {
    let named = |field: &syn::Field| {
        field.ident.iter().map(|name| format!("{name}: ")).collect::<String>() + &spelled(&field.ty)
    };
    if fields.is_empty() {
        String::new()
    } else {
        format!("({})", fields.iter().map(named).collect::<Vec<_>>().join(", "))
    }
}

/// Tokens, spaced about as people write them.
fn spelled(tokens: &impl ToTokens) -> String {
    let tight = [
        (" (", "("),
        (" <", "<"),
        ("< ", "<"),
        (" >", ">"),
        ("& ", "&"),
        (" :", ":"),
        (":: ", "::"),
        (" ,", ","),
        (",)", ")"),
    ];
    let spaced = tokens.to_token_stream().to_string();
    tight.iter().fold(spaced, |text, (loose, tight)| text.replace(loose, tight))
}

fn parse(file: &Path) -> Vec<Item> {
    syn::parse_file(&fs::read_to_string(file).unwrap()).unwrap().items
}

fn files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files(&entry.unwrap().path())).collect(),
        Err(_) => {
            Vec::from_iter(path.extension().is_some_and(|kind| kind == "rs").then(|| path.into()))
        }
    }
}
