//! What a fit is asked for: its loss and its constraints, checked against the data.

use opticom_adapt::Constraint;
use opticom_model::{Objective, Response};
use opticom_table::Kind;

use crate::rows::Extremes;
use crate::{DataError, Dataset, Error, Options, OptionsError};

#[derive(Debug, Clone)]
pub(crate) struct Goal {
    pub loss: Objective,
    /// The variance power of a deviance.
    pub power: Option<f64>,
    /// The rising levels of the quantile or the absolute loss.
    pub levels: Vec<f64>,
    pub has_exposure: bool,
    /// The monotone inputs, as the table spells them.
    pub increasing: Vec<String>,
    pub decreasing: Vec<String>,
}

impl Goal {
    pub fn new(data: &Dataset, options: &Options) -> Result<Self, OptionsError> {
        let (has_exposure, classes) =
            (data.exposure.is_some(), data.classes.as_ref().map_or(0, |own| own.labels.len()));
        let loss = match options.checked_loss()? {
            None | Some(Objective::LogLoss) if data.classes.is_some() => Objective::LogLoss,
            Some(_) if data.classes.is_some() => {
                return Err(OptionsError::Loss("classes have the log loss and no other"));
            }
            Some(Objective::LogLoss) => return Err(OptionsError::Loss("the log loss needs a target of classes")),
            Some(Objective::Absolute | Objective::Huber | Objective::Quantile) if has_exposure => {
                return Err(OptionsError::Loss(
                    "only a mean grows in proportion to an exposure, and this loss fits none",
                ));
            }
            None if has_exposure => Objective::Poisson,
            given => given.unwrap_or_default(),
        };
        let mut levels = options.quantiles.clone();
        levels.extend((levels.is_empty() && matches!(loss, Objective::Absolute | Objective::Quantile)).then_some(0.5));
        levels.sort_unstable_by(f64::total_cmp);
        levels.dedup();

        let refuse = |name: &String, fault: &dyn ToString| OptionsError::Monotone {
            name: name.clone(),
            fault: fault.to_string(),
        };
        let input = |name: &String| match data.inputs.column(name) {
            _ if classes > 2 => Err(refuse(name, &"with more than two classes, no one probability is meant")),
            Ok(column) if Kind::of(&column.values) != Kind::Labels => Ok(column.name.clone()),
            Ok(_) => Err(refuse(name, &"it holds labels, which have no order")),
            Err(error) => Err(refuse(name, &format_args!("among the inputs, {error}"))),
        };
        let increasing: Vec<String> = options.increasing.iter().map(input).collect::<Result<_, _>>()?;
        let decreasing: Vec<String> = options.decreasing.iter().map(input).collect::<Result<_, _>>()?;
        if let Some(name) = increasing.iter().find(|name| decreasing.contains(name)) {
            return Err(refuse(name, &"it cannot both increase and decrease"));
        }
        Ok(Self { loss, power: loss.variance_power(options.power), levels, has_exposure, increasing, decreasing })
    }

    /// Refuses the first line whose target lies outside the loss's domain.
    pub fn check_targets(&self, name: &str, extremes: &Extremes, options: &Options) -> Result<(), Error> {
        let Some(power) = self.power else { return Ok(()) };
        let declared = self.missing_targets(options).unwrap_or_default();
        let [low, high] = extremes.0.each_ref().map(|end| end.iter().filter(|own| !declared.contains(&own.value)));
        let wrong = low.filter(|own| own.value < 0.0 || (own.value == 0.0 && power == 2.0));
        let fault = match self.loss {
            _ if power == 2.0 => "the gamma loss needs a target above zero; Tweedie's allows zeros",
            Objective::Poisson => "the Poisson loss needs a target of at least zero",
            _ => "the Tweedie loss needs a target of at least zero",
        };
        match (wrong.map(|own| own.lines[0]).min(), high.into_iter().next()) {
            (Some(line), _) => Err(DataError::Value { line, name: name.to_owned(), fault }.into()),
            (_, Some(highest)) if highest.value == 0.0 => {
                let fault = "every target is zero, so there is no rate to learn";
                Err(DataError::Value { line: highest.lines[0], name: name.to_owned(), fault }.into())
            }
            _ => Ok(()),
        }
    }

    /// The targets that mean "missing", unless they are to be found. The position of a class or a rate is never one.
    pub fn missing_targets<'a>(&self, options: &'a Options) -> Option<&'a [f64]> {
        if self.loss == Objective::LogLoss || self.has_exposure {
            Some(&[])
        } else {
            options.missing_targets.as_deref()
        }
    }

    /// Whether the predictions are means, and so must add up to the targets' total.
    pub fn is_mean(&self) -> bool {
        self.loss == Objective::Squared || self.power.is_some()
    }

    /// Whether it is least squares, and nothing more.
    pub fn is_free_mean(&self) -> bool {
        self.loss == Objective::Squared
            && !self.has_exposure
            && self.increasing.is_empty()
            && self.decreasing.is_empty()
    }

    pub fn constraint(&self, input: &String) -> Constraint {
        match (self.increasing.contains(input), self.decreasing.contains(input)) {
            (true, _) => Constraint::Rising,
            (_, true) => Constraint::Falling,
            _ => Constraint::Free,
        }
    }

    pub fn response(&self, data: &Dataset) -> Response {
        match &data.classes {
            Some(classes) => Response::Classes(classes.clone()),
            None if self.loss == Objective::Quantile => Response::Quantiles(self.levels.clone()),
            None => Response::Targets,
        }
    }
}
