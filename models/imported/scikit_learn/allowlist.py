"""The types that a skops file may hold. Stored models are audited at each load, so the list may only grow.

It leaves out whatever hands unchecked arrays to compiled code (SVC, nearest neighbours, sparse matrices),
apart from trees, which `structure` checks.
"""


def _names(by_module: dict[str, str]) -> frozenset[str]:
    return frozenset(f"{module}.{name}" for module, names in by_module.items() for name in names.split())


_OBJECTS = _names(
    {
        "sklearn._loss._loss": "CyHalfMultinomialLoss",  # as older releases of skops write it
        "sklearn._loss.link": "HalfLogitLink Interval LogitLink MultinomialLogit",
        "sklearn._loss.loss": "ExponentialLoss HalfBinomialLoss HalfMultinomialLoss",
        "sklearn.calibration": "CalibratedClassifierCV _CalibratedClassifier _SigmoidCalibration "
        "_TemperatureScaling",
        "sklearn.compose._column_transformer": "ColumnTransformer make_column_selector",
        "sklearn.decomposition._pca": "PCA",
        "sklearn.decomposition._truncated_svd": "TruncatedSVD",
        "sklearn.discriminant_analysis": "LinearDiscriminantAnalysis QuadraticDiscriminantAnalysis",
        "sklearn.dummy": "DummyClassifier",
        "sklearn.ensemble._bagging": "BaggingClassifier",
        "sklearn.ensemble._forest": "ExtraTreesClassifier RandomForestClassifier",
        "sklearn.ensemble._gb": "GradientBoostingClassifier",
        "sklearn.ensemble._hist_gradient_boosting.binning": "_BinMapper",
        "sklearn.ensemble._hist_gradient_boosting.gradient_boosting": "HistGradientBoostingClassifier",
        "sklearn.ensemble._hist_gradient_boosting.predictor": "TreePredictor",
        "sklearn.ensemble._stacking": "StackingClassifier",
        "sklearn.ensemble._voting": "VotingClassifier",
        "sklearn.ensemble._weight_boosting": "AdaBoostClassifier",
        "sklearn.feature_extraction.text": "CountVectorizer HashingVectorizer TfidfTransformer "
        "TfidfVectorizer",
        "sklearn.feature_selection._from_model": "SelectFromModel",
        "sklearn.feature_selection._univariate_selection": "SelectKBest SelectPercentile",
        "sklearn.feature_selection._variance_threshold": "VarianceThreshold",
        "sklearn.frozen._frozen": "FrozenEstimator",
        "sklearn.impute._base": "MissingIndicator SimpleImputer",
        "sklearn.isotonic": "IsotonicRegression",
        "sklearn.linear_model._logistic": "LogisticRegression LogisticRegressionCV",
        "sklearn.linear_model._ridge": "RidgeClassifier",
        "sklearn.linear_model._stochastic_gradient": "SGDClassifier",
        "sklearn.model_selection._split": "KFold StratifiedKFold",
        "sklearn.naive_bayes": "BernoulliNB CategoricalNB ComplementNB GaussianNB MultinomialNB",
        "sklearn.neural_network._multilayer_perceptron": "MLPClassifier",
        "sklearn.neural_network._stochastic_optimizers": "AdamOptimizer SGDOptimizer",
        "sklearn.pipeline": "FeatureUnion Pipeline",
        "sklearn.preprocessing._data": "Binarizer MaxAbsScaler MinMaxScaler Normalizer PowerTransformer "
        "QuantileTransformer RobustScaler StandardScaler",
        "sklearn.preprocessing._discretization": "KBinsDiscretizer",
        "sklearn.preprocessing._encoders": "OneHotEncoder OrdinalEncoder",
        "sklearn.preprocessing._function_transformer": "FunctionTransformer",
        "sklearn.preprocessing._label": "LabelBinarizer LabelEncoder",
        "sklearn.preprocessing._polynomial": "PolynomialFeatures",
        "sklearn.preprocessing._target_encoder": "TargetEncoder",
        "sklearn.svm._classes": "LinearSVC",
        "sklearn.tree._classes": "DecisionTreeClassifier DecisionTreeRegressor ExtraTreeClassifier",
    }
)
_SCALARS = _names(
    {
        "numpy": "bool bool_ int8 int16 int32 int64 uint8 uint16 uint32 uint64 longlong float32 float64 "
        "str_ object_"
    }
)
_FUNCTIONS = _names(
    {
        "numpy": "absolute expm1 log log1p log2 log10 sqrt",
        "numpy._core._multiarray_umath": "absolute expm1 log log1p log2 log10 sqrt",
        "sklearn.feature_selection._mutual_info": "mutual_info_classif",
        "sklearn.feature_selection._univariate_selection": "chi2 f_classif",
    }
)
_LOSSES = _names(
    {
        "sklearn._loss._loss": "CyExponentialLoss CyHalfBinomialLoss CyHalfMultinomialLoss",
        "sklearn.linear_model._sgd_fast": "Hinge ModifiedHuber SquaredHinge",
    }
)

# By skops loader, since a loader decides what is done with a type: some would call it.
ALLOWED: dict[str, frozenset[str]] = {
    "DictNode": _names({"builtins": "dict", "collections": "OrderedDict", "sklearn.utils._bunch": "Bunch"}),
    "DTypeNode": _names({"numpy": "dtype"}),
    "FunctionNode": _FUNCTIONS,
    "JsonNode": _names({"builtins": "str"}),
    "ListNode": _names({"builtins": "list"}),
    "LossNode": _LOSSES,
    "MaskedArrayNode": _names({"numpy.ma": "MaskedArray", "numpy.ma.core": "MaskedArray"}),
    "NdArrayNode": _SCALARS | {"numpy.ndarray"},
    "ObjectNode": _OBJECTS,
    "RandomGeneratorNode": _names({"numpy.random._generator": "Generator"}),
    "RandomStateNode": _names({"numpy.random.mtrand": "RandomState"}),
    "SetNode": _names({"builtins": "set"}),
    "SliceNode": _names({"builtins": "slice"}),
    "TreeNode": _names({"sklearn.tree._tree": "Tree"}),
    "TupleNode": _names({"builtins": "tuple"}),
    "TypeNode": _SCALARS | _names({"builtins": "bool float int object str", "numpy": "number"}),
}
