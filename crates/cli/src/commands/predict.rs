//! `opticom predict`

use std::path::PathBuf;

use opticom::io::{Batch, CsvText};
use opticom::model::{Response, UnknownCells};
use opticom::{Model, Monitor, Outputs, Table, Values};

use crate::args::{DataArgs, ModelArgs};
use crate::extras::{ExtraArgs, Extras};
use crate::files;
use crate::output::{self, Output, count};
use crate::progress::Progress;

#[derive(clap::Args)]
pub(crate) struct Predict {
    #[command(flatten)]
    model: ModelArgs,
    /// Where to write the CSV [default: standard output]
    #[arg(short, long, value_name = "OUT.csv")]
    output: Option<PathBuf>,
    /// Copy these columns into the output, before the prediction
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    keep: Vec<String>,
    #[command(flatten)]
    extras: ExtraArgs,
    #[command(flatten)]
    data: DataArgs,
}

/// The rows that deserve a note.
#[derive(Default)]
struct Remarks {
    outside: u64,
    unknown: UnknownCells,
    empty: u64,
}

/// One batch of output.
struct Piece {
    header: CsvText,
    rows: CsvText,
    remarks: Remarks,
    bytes_read: u64,
}

/// What a thread hands to the one that writes.
enum Work {
    Done(Piece),
    Waiting(Batch),
}

impl Predict {
    pub fn run(self) -> anyhow::Result<()> {
        let model = self.model.load()?;
        let shards = files::shards_for(&self.data, &model)?;
        let inputs = Vec::from_iter(shards.paths().chain([&*self.data.path, &self.model.path]));
        let mut out = Output::create(self.output.as_deref(), &inputs)?;
        let (extras, progress) = (Extras::new(&self.extras, &model), out.is_file().then(Progress::new));
        let (mut remarks, mut started) = (Remarks::default(), false);
        for reader in shards.open_for(&model) {
            let mut reader = files::noted(reader?);
            files::note_absent_exposure(&reader, &model);
            reader.want_inputs(&model)?;
            for name in &self.keep {
                reader.keep(reader.position(name)?);
            }
            let size = reader.size().unwrap_or(0);
            let mut write = |piece: Piece| -> anyhow::Result<()> {
                if !std::mem::replace(&mut started, true) {
                    out.write(piece.header.as_bytes())?;
                }
                progress.iter().for_each(|progress| progress.progress("predicting", piece.bytes_read, size));
                remarks.add(&piece.remarks);
                Ok(out.write(piece.rows.as_bytes())?)
            };
            reader.batches()?.with_lags(&model.lags).for_each(
                |batch| match self.extras.has_one_for_each_input() && batch.table.has_sparse_columns() {
                    true => Ok(Work::Waiting(batch)),
                    false => self.piece(&model, &extras, &batch).map(Work::Done),
                },
                |done| match done {
                    Work::Done(piece) => write(piece),
                    // The output is dense, so it is made a few rows at a time.
                    Work::Waiting(batch) => batch
                        .table
                        .dense_runs()
                        .try_for_each(|rows| write(self.piece(&model, &extras, &batch.select(&rows))?)),
                },
            )?;
        }
        drop(progress);
        out.finish()?;
        remarks.tell(&model, self.extras.interval.is_some() || self.extras.std);
        Ok(())
    }

    /// The computed columns of the output, with their names. A classifier's first holds positions among its classes.
    fn columns(&self, model: &Model, table: &Table, remarks: &mut Remarks) -> anyhow::Result<Vec<(String, Vec<f64>)>> {
        let Outputs { values, outside } = model.rates(table)?;
        (remarks.outside, remarks.unknown) = (outside as u64, model.unknown_cells(table)?);
        let (names, exposures) = (model.output_names(), model.exposures(table)?.unwrap_or_default());
        let each = |stem: &'static str| {
            let named = names
                .iter()
                .map(move |name| if model.is_one_target() { stem.to_owned() } else { format!("{stem}_{name}") });
            named.zip(values.columns().into_iter().map(|column| column.to_vec()))
        };
        let exposed = |(name, mut rates): (String, Vec<f64>)| {
            rates.iter_mut().zip(&exposures).for_each(|(rate, exposure)| *rate *= exposure);
            (name, rates)
        };
        let prediction = || {
            let rows = values.as_slice().expect("outputs lie row by row").chunks(names.len());
            [("prediction".to_owned(), rows.map(|row| model.response.prediction(row)).collect())].into_iter()
        };
        Ok(match model.response {
            Response::Classes(_) => prediction().chain(each("probability")).collect(),
            Response::Quantiles(_) => prediction().chain(each("quantile")).collect(),
            Response::Targets => {
                each("prediction").map(exposed).chain(each("rate").filter(|_| model.exposure.is_some())).collect()
            }
        })
    }

    fn piece(&self, model: &Model, extras: &Extras, batch: &Batch) -> anyhow::Result<Piece> {
        let mut remarks = Remarks { empty: batch.empty_rows, ..Remarks::default() };
        let mut columns = self.columns(model, &batch.table, &mut remarks)?;
        columns.extend(extras.columns(&batch.table)?);
        let (mut header, mut rows) = (CsvText::default(), CsvText::default());
        for kept in &batch.kept {
            let clashes = columns.iter().any(|(name, _)| *name == kept.name);
            anyhow::ensure!(!clashes, "cannot keep {:?}: the output has a column of that name", kept.name);
            header.text(&kept.name);
        }
        columns.iter().for_each(|(name, _)| header.text(name));
        header.end_row();
        for row in 0..batch.table.rows() {
            for kept in &batch.kept {
                if let Values::Categorical(texts) = &kept.values {
                    rows.text(texts.get(row).unwrap_or_default());
                }
            }
            match model.classes() {
                Some(classes) => rows.text(&classes.labels[columns[0].1[row] as usize]),
                None => rows.number(columns[0].1[row]),
            }
            columns[1..].iter().for_each(|(_, numbers)| rows.number(numbers[row]));
            rows.end_row();
        }
        Ok(Piece { header, rows, remarks, bytes_read: batch.bytes_read })
    }
}

impl Remarks {
    fn add(&mut self, other: &Self) {
        self.outside += other.outside;
        self.unknown.merge(&other.unknown);
        self.empty += other.empty;
    }

    fn tell(&self, model: &Model, intervals: bool) {
        let outside = match model.extrapolation {
            opticom::Extrapolation::Hold if model.passes_edges() => {
                "had an input outside the training range; the model was continued for some way"
            }
            opticom::Extrapolation::Hold => "had an input outside the training range; the value at its edge was held",
            opticom::Extrapolation::Linear => {
                "had an input outside the training range; the trend at its edge was continued"
            }
        };
        let notes = [
            (self.outside, outside),
            (self.empty, "had no value at all and got no prediction; NA marks a missing value"),
        ];
        for (rows, what) in notes.into_iter().filter(|&(rows, _)| rows > 0) {
            output::tell("note", format_args!("{} {what}", count(rows, "row")));
        }
        self.unknown.notes(model, intervals).into_iter().for_each(|note| output::tell("note", note));
    }
}
