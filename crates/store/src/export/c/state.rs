//! The tables by which a model with lags keeps its own history.

use opticom_model::{Input, Model};

use super::source::{Source, append, string};

/// Recodings of labels go to `indices`. A model that cannot be simulated gets no history.
pub(super) fn write(source: &mut Source, model: &Model, indices: &mut Vec<usize>) {
    if model.lags.terms.is_empty() || model.inputs.is_empty() || model.classes().is_some() || model.exposure.is_some() {
        return source.define("HISTORY", 0);
    }
    let (origin, targets) = (model.lags.origins(), model.targets());
    let origins = Vec::from_iter(model.inputs.iter().map(|input| origin(&input.name)));
    let mut columns = Vec::from_iter(targets.iter().copied());
    for (column, _) in &origins {
        columns.extend((!columns.contains(&column.as_str())).then_some(column.as_str()));
    }
    let inputs_of = |column: &str| Vec::from_iter((0..origins.len()).filter(|&input| origins[input].0 == column));
    let newest = |column: &str| inputs_of(column).into_iter().min_by_key(|&input| origins[input].1).unwrap_or(0);
    let mut slots = vec![0];
    for column in &columns {
        slots.push(
            slots[slots.len() - 1] + 1 + inputs_of(column).into_iter().map(|input| origins[input].1).max().unwrap_or(0),
        );
    }
    let entry = |(input, (column, steps)): (&Input, &(String, usize))| {
        let slot = slots[columns.iter().position(|own| own == column).expect("every column was added")] + steps;
        let lists = input.categorical().zip(model.inputs[newest(column)].categorical());
        let codes =
            lists.iter().flat_map(|(own, signal)| signal.labels.iter().map(|label| (own.code(label) + 1.0) as usize));
        format!("{{{}, {}}}", source.index(slot), source.range(append(indices, codes)))
    };
    let entries = model.inputs.iter().zip(&origins).map(entry).collect();
    let (signals, end) = (&columns[targets.len()..], model.inputs.len());
    source.define("HISTORY", slots[columns.len()]);
    source.define("TARGETS", targets.len());
    source.define("SIGNALS", signals.len());
    source.line("const int @_signal_count = @_SIGNALS;");
    source.array("const char *const", "signal_names", signals.iter().map(|name| string(name)).collect());
    source.array("const int", "signal_inputs", signals.iter().map(|name| newest(name).to_string()).collect());
    source.array("static const struct @_lag", "lags", entries);
    source.indices("slots", &slots);
    let chains = model.histories().into_iter().flat_map(|history| history.into_iter().chain([end]));
    source.indices("chains", &Vec::from_iter(chains.chain([end])));
}
