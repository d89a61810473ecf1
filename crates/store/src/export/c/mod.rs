//! A model as one file of C99 and C++11: constant tables, and the fixed code of `template.c` that reads them.
//!
//! The code between the template's two `@TWICE@` lines is written without what stands within `<%` and `%>`, and then with
//! it. So a prediction pays nothing for the gradient.

mod self_test;
mod source;
mod state;
mod tables;

use opticom_model::{Input, Link, Model, Response};

use self::source::{Source, append, string};
use self::tables::Tables;

/// A prefix that cannot start the names of C functions.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} cannot start a C name: use a letter, then letters, digits and underscores")]
pub struct PrefixError(pub String);

/// Why a model has no C source in single precision.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum FloatError {
    /// The prefix is no name.
    #[error(transparent)]
    Prefix(#[from] PrefixError),
    /// A number is too large.
    #[error("the model has a number beyond 3.4e38, which single precision cannot hold; export it in double precision")]
    Range,
}

/// The C source of a model. Every name in it starts with `prefix`, so one program can hold several models.
pub fn export_c(model: &Model, prefix: &str) -> Result<String, PrefixError> {
    Ok(text(&source(model, prefix, false)?, prefix))
}

/// The same in single precision throughout, for processors that have no other.
pub fn export_c_float(model: &Model, prefix: &str) -> Result<String, FloatError> {
    let source = source(model, prefix, true)?;
    if source.overflows() { Err(FloatError::Range) } else { Ok(text(&source, prefix)) }
}

fn source<'a>(model: &Model, prefix: &'a str, is_single: bool) -> Result<Source<'a>, PrefixError> {
    let is_word = prefix.chars().all(|character| character.is_ascii_alphanumeric() || character == '_');
    if !(is_word && prefix.starts_with(|first: char| first.is_ascii_alphabetic())) {
        return Err(PrefixError(prefix.to_owned()));
    }
    let (mut source, mut tables) = (Source::new(prefix, is_single), Tables::default());
    columns(&mut source, model);
    state::write(&mut source, model, &mut tables.indices);
    tables.write(&mut source, model);
    self_test::write(&mut source, model);
    source.define("index", format_args!("uint{}_t", source.index_bits()));
    source.define("whole", if is_single { "int32_t" } else { "int64_t" });
    source.define("LARGEST_WHOLE", source.real(if is_single { 1e9 } else { 4e15 }));
    Ok(source)
}

fn text(source: &Source, prefix: &str) -> String {
    let mut template = include_str!("template.c").to_owned();
    if source.is_single {
        for (old, new) in [("double", "float"), ("DBL_", "FLT_"), (" exp(", " expf("), ("sqrt(", "sqrtf(")] {
            template = template.replace(old, new);
        }
    }
    let parts = Vec::from_iter(template.split("@TWICE@\n"));
    let plain = String::from_iter(parts[1].split("<%").map(|piece| piece.split_once("%>").map_or(piece, |own| own.1)));
    let code = [parts[0], &plain, &parts[1].replace("<%", "").replace("%>", ""), parts[2]].concat();
    // The tables hold the user's text, and so go in last.
    code.replace("opticom_", &format!("{prefix}_")).replacen("@SIZES@", &source.macros, 1).replacen(
        "@TABLES@",
        &source.tables,
        1,
    )
}

/// The inputs and the outputs.
fn columns(source: &mut Source, model: &Model) {
    let response = match model.response {
        Response::Targets => "'t'",
        Response::Quantiles(_) => "'q'",
        Response::Classes(_) => "'c'",
    };
    source.define("INPUTS", source.index(model.inputs.len()));
    source.define("FEATURES", model.features.len());
    source.define("HEADS", model.heads.len());
    source.define("OUTPUTS", model.output_count());
    source.define("LEAD", model.response.lead());
    source.define("RESPONSE", response);
    let links = || model.heads.iter().map(|head| head.output.link);
    source.flag("EXPONENTIAL", model.classes().is_some() || links().any(|link| matches!(link, Link::Log { .. })));
    source.flag("CURVES", links().any(|link| matches!(link, Link::Learned(_))));
    source.flag("TRENDS", model.continues_each_rows_trend());
    source.line("const int @_input_count = @_INPUTS, @_output_count = @_OUTPUTS;");
    source.array("const char *const", "input_names", model.inputs.iter().map(|input| string(&input.name)).collect());
    source.array("const char *const", "output_names", model.output_names().iter().map(|name| string(name)).collect());

    let mut labels = Vec::new();
    let list = |input: &Input| {
        source.range(append(
            &mut labels,
            input.categorical().iter().flat_map(|own| &own.labels).map(|label| string(label)),
        ))
    };
    let lists = model.inputs.iter().map(list).collect();
    source.array("static const struct @_range", "label_lists", lists);
    source.array("static const char *const", "labels", labels);
    if model.continues_each_rows_trend() || !source.is_single {
        let range = |input: &Input| input.numeric().map_or([0.0; 3], |own| [own.min, own.max, own.trend_span()]);
        let entries = model.inputs.iter().map(|input| format!("{{{}}}", source.list(range(input)))).collect();
        source.array("static const struct @_input", "inputs", entries);
    }
}
