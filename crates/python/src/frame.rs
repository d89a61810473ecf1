//! Columns that Python holds, as a [`Table`]. Doubles are borrowed; the rest goes through the library's Arrow reader.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::ffi_stream::RecordBatchStreamReader;
use arrow_array::types::Float64Type;
use arrow_array::{Array, ArrayRef, RecordBatch, RecordBatchIterator, RecordBatchReader, StringArray};
use arrow_schema::{ArrowError, Field, Schema};
use numpy::ndarray::{ArrayView1, ArrayView2, Axis};
use numpy::{PyArray2, PyArrayMethods, PyReadonlyArray1, PyUntypedArrayMethods};
use opticom::io::{Want, is_unnamed_index};
use opticom::table::{Precedents, Units};
use opticom::{Column, Labels, Sparse, Table, TableReader, Values};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use crate::error::{advised_error, guarded, value_error};

/// Some neighbouring columns. `M` is a NumPy matrix, or a view of it that needs no GIL.
enum Part<M> {
    Numbers {
        matrix: M,
        time: bool,
    },
    /// There is at least one batch.
    Arrow(Vec<RecordBatch>),
    Text(Arc<Text>),
    /// A target whose labels are taken as they are.
    Classes(Labels),
    Sparse(Arc<[Sparse]>),
}

/// A column of few distinct texts, as pandas and NumPy find them.
struct Text {
    /// The last is null.
    texts: StringArray,
    codes: Vec<usize>,
    /// Whether they are labels, even if they look like numbers or dates.
    labels: bool,
}

/// A table under construction.
#[pyclass(module = "opticom._native")]
#[derive(Default)]
pub(crate) struct Frame {
    /// One for each column.
    #[pyo3(get)]
    pub names: Vec<String>,
    /// Unknown until there is a column.
    #[pyo3(get)]
    rows: Option<usize>,
    parts: Vec<Part<Py<PyArray2<f64>>>>,
}

#[pymethods]
impl Frame {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    /// Adds a matrix's columns. With `time`, they are seconds since 1970.
    #[pyo3(signature = (names, matrix, time = false))]
    fn add_numbers(&mut self, names: Vec<String>, matrix: Bound<PyArray2<f64>>, time: bool) -> PyResult<()> {
        let (rows, columns) = (matrix.shape()[0], matrix.shape()[1]);
        check_count(&names, columns)?;
        self.add(names, rows, Part::Numbers { matrix: matrix.unbind(), time })
    }

    /// Adds the columns of a SciPy matrix in canonical CSC form, which has so many rows.
    fn add_sparse(
        &mut self,
        names: Vec<String>,
        rows: usize,
        starts: PyReadonlyArray1<usize>,
        indices: PyReadonlyArray1<u32>,
        values: PyReadonlyArray1<f64>,
    ) -> PyResult<()> {
        let (indices, values) = (indices.as_slice()?, values.as_slice()?);
        let column = |&[start, end]: &[usize; 2]| Sparse::new(rows, indices.get(start..end)?, values.get(start..end)?);
        let columns: Option<Arc<[Sparse]>> = starts.as_slice()?.array_windows().map(column).collect();
        let columns = columns.ok_or_else(|| value_error("the sparse matrix has an index outside its shape"))?;
        check_count(&names, columns.len())?;
        self.add(names, rows, Part::Sparse(columns))
    }

    /// Adds a column whose cells are `texts[code]`, or missing where the code is −1.
    fn add_text(
        &mut self,
        name: String,
        codes: PyReadonlyArray1<i64>,
        texts: Vec<String>,
        labels: bool,
    ) -> PyResult<()> {
        let code = |&code: &i64| usize::try_from(code).map_or(texts.len(), |code| code.min(texts.len()));
        let codes: Vec<usize> = codes.as_array().iter().map(code).collect();
        let texts = texts.iter().map(Some).chain([None]).collect();
        self.add(vec![name], codes.len(), Part::Text(Arc::new(Text { texts, codes, labels })))
    }

    /// Adds a target whose classes are `labels[code]`, or missing where the code is −1.
    fn add_classes(&mut self, name: String, codes: PyReadonlyArray1<i64>, labels: Vec<String>) -> PyResult<()> {
        let code = |&code: &i64| u32::try_from(code).ok().filter(|&own| (own as usize) < labels.len());
        let codes = Vec::from_iter(codes.as_array().iter().map(|own| code(own).unwrap_or(Labels::MISSING)));
        self.add(vec![name], codes.len(), Part::Classes(Labels { names: labels, codes }))
    }

    /// Adds the named columns of what `__arrow_c_stream__` returned.
    fn add_arrow(&mut self, capsule: &Bound<PyCapsule>) -> PyResult<()> {
        let stream = capsule.pointer_checked(Some(c"arrow_array_stream"))?;
        // SAFETY: by Arrow's PyCapsule interface, a capsule of this name holds an `ArrowArrayStream`, which its
        // consumer may move out. `from_raw` leaves a released one behind, as the capsule's destructor expects.
        let reader = unsafe { RecordBatchStreamReader::from_raw(stream.as_ptr().cast()) }.map_err(value_error)?;
        let batches = capsule.py().detach(|| guarded(|| named_columns(reader).map_err(value_error)))?;
        let names = batches[0].schema().fields().iter().map(|field| field.name().clone()).collect();
        self.add(names, batches.iter().map(RecordBatch::num_rows).sum(), Part::Arrow(batches))
    }

    fn rename(&mut self, names: Vec<String>) -> PyResult<()> {
        check_count(&names, self.names.len())?;
        self.names = names;
        Ok(())
    }
}

impl Frame {
    fn add(&mut self, names: Vec<String>, rows: usize, part: Part<Py<PyArray2<f64>>>) -> PyResult<()> {
        let expected = *self.rows.get_or_insert(rows);
        if rows != expected {
            return Err(value_error(format!("{} has {rows} rows, but X has {expected}", names.join(", "))));
        }
        self.names.extend(names);
        self.parts.push(part);
        Ok(())
    }

    /// Lends the columns to `work`, which may pass them to other threads.
    pub fn lend<T>(&self, py: Python, work: impl FnOnce(&Columns) -> PyResult<T>) -> PyResult<T> {
        let borrow = |part: &Part<Py<PyArray2<f64>>>| match part {
            Part::Numbers { matrix, .. } => matrix.bind(py).try_readonly().map(Some),
            Part::Arrow(_) | Part::Text(_) | Part::Classes(_) | Part::Sparse(_) => Ok(None),
        };
        let borrowed = self.parts.iter().map(borrow).collect::<Result<Vec<_>, _>>()?;
        let mut views = borrowed.iter().flatten().map(|matrix| matrix.as_array());
        let view = |part: &Part<_>| match *part {
            Part::Numbers { time, .. } => Part::Numbers { matrix: views.next().expect("it was borrowed above"), time },
            Part::Arrow(ref batches) => Part::Arrow(batches.clone()),
            Part::Text(ref text) => Part::Text(text.clone()),
            Part::Classes(ref labels) => Part::Classes(labels.clone()),
            Part::Sparse(ref columns) => Part::Sparse(columns.clone()),
        };
        work(&Columns {
            names: &self.names,
            rows: self.rows.unwrap_or(0),
            parts: self.parts.iter().map(view).collect(),
        })
    }
}

fn check_count(names: &[String], columns: usize) -> PyResult<()> {
    if names.len() == columns {
        Ok(())
    } else {
        Err(value_error(format!("{} names for {columns} columns", names.len())))
    }
}

/// At least one batch, without the index columns of pandas.
fn named_columns(reader: RecordBatchStreamReader) -> Result<Vec<RecordBatch>, ArrowError> {
    let schema = reader.schema();
    let is_named = |name: &str| !name.is_empty() && !is_unnamed_index(name);
    let named: Vec<usize> = (0..schema.fields().len()).filter(|&i| is_named(schema.field(i).name())).collect();
    let mut batches = reader.collect::<Result<Vec<_>, _>>()?;
    if batches.is_empty() {
        batches.push(RecordBatch::new_empty(schema));
    }
    batches.iter().map(|batch| batch.project(&named)).collect()
}

/// A borrowed [`Frame`].
pub(crate) struct Columns<'a> {
    pub names: &'a [String],
    pub rows: usize,
    parts: Vec<Part<ArrayView2<'a, f64>>>,
}

impl Columns<'_> {
    /// Whether [`Self::table`] has nothing to read, and so needs no thread pool.
    pub fn are_numbers(&self) -> bool {
        self.parts.iter().all(|part| matches!(part, Part::Numbers { .. }))
    }

    /// The columns that are not skipped, in order. `wants` has one entry for each.
    pub fn table(&self, wants: &[Want], precedents: &Precedents) -> PyResult<Table<'_>> {
        let mut values = Vec::new();
        let mut reader = Reader { names: self.names, wants, precedents, units: Units::new() };
        for part in &self.parts {
            (reader.names, reader.wants) = (&self.names[values.len()..], &wants[values.len()..]);
            match part {
                Part::Numbers { matrix, time } => {
                    let kind = if *time { Values::Time } else { Values::Numeric };
                    values.extend(matrix.axis_iter(Axis(1)).map(|column| Some(kind(column.into()))));
                }
                Part::Arrow(batches) => values.extend(reader.borrow_or_read(batches)?),
                Part::Classes(labels) => values.push(Some(Values::Categorical(labels.clone()))),
                Part::Sparse(columns) => values.extend(columns.iter().cloned().map(Values::Sparse).map(Some)),
                Part::Text(text) => values.push(reader.read_text(text)?),
            }
        }
        let column = |(values, name): (Option<_>, &String)| Some(Column { values: values?, name: name.clone() });
        let columns = values.into_iter().zip(self.names).filter_map(column).collect();
        let mut table = Table::with_lines(columns, self.rows, Default::default()).map_err(value_error)?;
        (table.has_missing_marks, table.units) = (true, reader.units);
        Ok(table)
    }
}

/// Reads one part by the rules of every file. The part's names and wants are the first of those here.
struct Reader<'a> {
    names: &'a [String],
    wants: &'a [Want],
    precedents: &'a Precedents,
    /// Those of all parts so far.
    units: Units,
}

impl Reader<'_> {
    fn read_text(&mut self, text: &Text) -> PyResult<Option<Values<'static>>> {
        let want = if text.labels && self.wants[0] == Want::Any { Want::Labels } else { self.wants[0] };
        let mut read = |cells: StringArray| {
            let batch = RecordBatch::try_from_iter([("text", Arc::new(cells) as ArrayRef)]).map_err(value_error)?;
            self.read(&[batch], &[0], &[want]).map(|mut values| values.pop())
        };
        // Each text is read once, unless it takes all rows to find the column's type, or the row of an error.
        if want != Want::Any
            && let Ok(distinct) = read(text.texts.clone())
        {
            return Ok(distinct.map(|distinct| distinct.select(&text.codes)));
        }
        read(text.codes.iter().map(|&code| text.texts.is_valid(code).then(|| text.texts.value(code))).collect())
    }

    /// The values of each column of the batches.
    fn borrow_or_read<'a>(&mut self, batches: &'a [RecordBatch]) -> PyResult<Vec<Option<Values<'a>>>> {
        let borrowed = |column: usize| {
            let [batch] = batches else { return None };
            let doubles = batch.column(column).as_primitive_opt::<Float64Type>().filter(|own| own.null_count() == 0)?;
            Some(Values::Numeric(ArrayView1::from(&doubles.values()[..]).into()))
        };
        let (mut values, wants) = (Vec::from_iter((0..batches[0].num_columns()).map(borrowed)), self.wants);
        let rest: Vec<usize> = (0..values.len()).filter(|&i| values[i].is_none() && wants[i] != Want::Skip).collect();
        if !rest.is_empty() {
            rest.iter().zip(self.read(batches, &rest, wants)?).for_each(|(&i, read)| values[i] = Some(read));
        }
        Ok(values)
    }

    /// The values of the chosen columns. A skipped one gives none.
    fn read(&mut self, batches: &[RecordBatch], chosen: &[usize], wants: &[Want]) -> PyResult<Vec<Values<'static>>> {
        let field = |&i: &usize| Field::new(&self.names[i], batches[0].column(i).data_type().clone(), true);
        let schema = Arc::new(Schema::new(chosen.iter().map(field).collect::<Vec<_>>()));
        let arrays = |batch: &RecordBatch| chosen.iter().map(|&i| batch.column(i).clone()).collect();
        let renamed: Vec<_> = batches.iter().map(|batch| RecordBatch::try_new(schema.clone(), arrays(batch))).collect();
        let mut reader =
            TableReader::from_arrow("X", RecordBatchIterator::new(renamed, schema)).map_err(value_error)?;
        if reader.names().len() < chosen.len() {
            return Err(value_error("a column of X has no name"));
        }
        chosen.iter().enumerate().for_each(|(position, &column)| reader.want(position, wants[column]));
        reader.follow(self.precedents.clone());
        let mut table = reader.batches().and_then(|batches| batches.into_table(|_| ())).map_err(|error| {
            // The reader saw only some columns, so its position would mislead.
            let row = error.line.map(|row| format!("row {row}, ")).unwrap_or_default();
            let place = error.column.as_ref().map(|(_, name)| format!("{row}column {name:?}: ")).unwrap_or_default();
            advised_error(format!("{place}{}", error.cause), error.remedy())
        })?;
        self.units.append(&mut table.units);
        Ok(table.into_columns().into_iter().map(|column| column.values).collect())
    }
}
