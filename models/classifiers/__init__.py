"""The trainable classifiers. Each is stored as plain arrays, which no library upgrade can alter."""

from collections.abc import Callable

from models.classifiers import bayes, dalvi, linear, trees
from models.features.inputs import Examples
from models.options import TrainingOptions

Classifier = linear.Linear | bayes.NaiveBayes | dalvi.Dalvi | trees.Trees

FIT_FUNCTIONS: dict[str, Callable[[Examples, TrainingOptions], Classifier]] = {
    "logistic": linear.fit_logistic,
    "naive_bayes": bayes.fit_naive_bayes,
    "decision_tree": trees.fit_decision_tree,
    "random_forest": trees.fit_random_forest,
    "gradient_boosting": trees.fit_gradient_boosting,
    "dalvi": dalvi.fit_dalvi,
    "bruckner_scheffer": linear.fit_bruckner_scheffer,
}

# These names, and the fields of these classes, are part of the stored format.
STORED_CLASSES: dict[str, type[Classifier]] = {
    "linear": linear.Linear,
    "naive_bayes": bayes.NaiveBayes,
    "dalvi": dalvi.Dalvi,
    "trees": trees.Trees,
}
