"""Exports small models of scikit-learn, XGBoost and LightGBM: onnx_classical_models.py FOLDER.

Each NAME.onnx has a NAME.json beside it, with feeds and ONNX Runtime's outputs for them.
"""

import json
import math
import sys
from pathlib import Path

import lightgbm
import numpy as np
import onnxmltools
import onnxruntime
import xgboost
from onnxmltools.convert.common import data_types as tool_types
from skl2onnx import convert_sklearn
from skl2onnx.common import data_types as types
from sklearn import (
    calibration,
    cluster,
    compose,
    decomposition,
    ensemble,
    feature_extraction,
    feature_selection,
    impute,
    linear_model,
    naive_bayes,
    neighbors,
    neural_network,
    preprocessing,
    svm,
    tree,
)
from sklearn.pipeline import make_pipeline

TRAINING_ROWS, TEST_ROWS, FEATURES = 300, 150, 6
TRAINING, TEST = slice(TRAINING_ROWS), slice(TRAINING_ROWS, None)

random = np.random.default_rng(0)
X = random.normal(size=(TRAINING_ROWS + TEST_ROWS, FEATURES)).astype(np.float32)
WITH_GAPS = np.where(random.random(X.shape) < 0.1, np.float32("nan"), X)
COUNTS = random.integers(0, 9, size=X.shape)
COLOURS = random.choice(["red", "green", "blå", ""], size=(len(X), 2)).astype(object)
REAL = X[:, 0] * X[:, 1] + X[:, 2] + random.normal(size=len(X)) / 2
TWO = (REAL > 0).astype(np.int64)
FOUR = np.digitize(REAL, [-1, 0, 1])
NAMES = np.array(["low", "middling", "high", "très high"])[FOUR]
TENSOR_TYPES = {"f4": types.FloatTensorType, "f8": types.DoubleTensorType, "i8": types.Int64TensorType}


def from_sklearn(model, y=None, x=X, **options):
    model.fit(x[TRAINING], None if y is None else y[TRAINING])
    declared = TENSOR_TYPES.get(x.dtype.str[1:], types.StringTensorType)([None, x.shape[1]])
    opsets = {"": 21, "ai.onnx.ml": 3}
    return convert_sklearn(model, initial_types=[("x", declared)], options=options or None, target_opset=opsets), x[
        TEST
    ]


def from_booster(convert, model, y, x=WITH_GAPS, **options):
    model.fit(x[TRAINING], y[TRAINING], **options)
    return convert(model, initial_types=[("x", tool_types.FloatTensorType([None, FEATURES]))]), x[TEST]


def from_xgboost(kind, y, **settings):
    return from_booster(onnxmltools.convert_xgboost, kind(n_estimators=20, **settings), y)


def from_lightgbm(kind, y, x=WITH_GAPS, categorical_feature="auto", **settings):
    model = kind(n_estimators=20, min_data_per_group=5, verbose=-1, **settings)
    return from_booster(onnxmltools.convert_lightgbm, model, y, x, categorical_feature=categorical_feature)


def from_dictionaries():
    rows = [{f"word{count}": float(value) for count, value in zip(*row)} for row in zip(COUNTS, X)]
    model = make_pipeline(feature_extraction.DictVectorizer(), linear_model.Ridge()).fit(rows, REAL)
    declared = types.DictionaryType(types.StringTensorType([1]), types.FloatTensorType([1]))
    return convert_sklearn(model, initial_types=[("x", declared)]), {**rows[0], "unseen": 3.0}


def with_unseen(export):
    model, rows = export
    return model, np.vstack([rows, [["mauve", "red"]]])


def pipeline(*steps, y=None, x=X):
    return from_sklearn(make_pipeline(*steps), y, x)


def forest(kind, y, **options):
    return from_sklearn(kind(n_estimators=10, random_state=0), y, **options)


MODELS = {
    "logistic-binary": lambda: from_sklearn(linear_model.LogisticRegression(), TWO),
    "logistic-names": lambda: from_sklearn(linear_model.LogisticRegression(), NAMES),
    "logistic-no-zipmap": lambda: from_sklearn(linear_model.LogisticRegression(), NAMES, zipmap=False),
    "logistic-class-labels": lambda: from_sklearn(
        linear_model.LogisticRegression(), NAMES, zipmap=False, output_class_labels=True
    ),
    "logistic-double": lambda: from_sklearn(
        linear_model.LogisticRegression(), FOUR, X.astype(np.float64), zipmap=False
    ),
    "ridge-classifier": lambda: from_sklearn(linear_model.RidgeClassifier(), TWO),
    "sgd-classifier": lambda: from_sklearn(linear_model.SGDClassifier("log_loss", random_state=0), NAMES),
    "linear-regression": lambda: from_sklearn(linear_model.LinearRegression(), np.stack([REAL, -REAL], 1)),
    "linear-svc": lambda: from_sklearn(svm.LinearSVC(), FOUR),
    "svc-binary": lambda: from_sklearn(svm.SVC(), TWO),
    "svc-polynomial": lambda: from_sklearn(svm.SVC(kernel="poly", coef0=0.5), NAMES),
    "svc-probabilities": lambda: from_sklearn(svm.SVC(probability=True, random_state=0), NAMES),
    "svc-binary-probabilities": lambda: from_sklearn(svm.NuSVC(probability=True, random_state=0), TWO),
    "svr": lambda: from_sklearn(svm.SVR(kernel="sigmoid", gamma=0.01), REAL),
    "one-class-svm": lambda: from_sklearn(svm.OneClassSVM()),
    "calibrated": lambda: from_sklearn(calibration.CalibratedClassifierCV(svm.LinearSVC(), cv=2), FOUR),
    "tree-classifier": lambda: from_sklearn(tree.DecisionTreeClassifier(random_state=0), NAMES),
    "tree-of-integers": lambda: from_sklearn(tree.DecisionTreeRegressor(random_state=0), REAL, COUNTS),
    "forest-binary": lambda: from_sklearn(ensemble.RandomForestClassifier(11, random_state=0), TWO),
    "forest-names": lambda: from_sklearn(ensemble.RandomForestClassifier(9, max_depth=4, random_state=0), NAMES),
    "forest-regressor": lambda: forest(ensemble.ExtraTreesRegressor, np.stack([REAL, REAL**2], 1)),
    "boosting-binary": lambda: forest(ensemble.GradientBoostingClassifier, TWO),
    "boosting-names": lambda: forest(ensemble.GradientBoostingClassifier, NAMES),
    "boosting-regressor": lambda: forest(ensemble.GradientBoostingRegressor, REAL),
    "histogram-binary": lambda: from_sklearn(ensemble.HistGradientBoostingClassifier(max_iter=9), TWO, WITH_GAPS),
    "adaboost": lambda: forest(ensemble.AdaBoostClassifier, NAMES),
    "isolation-forest": lambda: from_sklearn(ensemble.IsolationForest(n_estimators=3, random_state=0)),
    "naive-bayes": lambda: from_sklearn(naive_bayes.GaussianNB(), NAMES),
    "neighbours": lambda: from_sklearn(neighbors.KNeighborsClassifier(), NAMES),
    "perceptron": lambda: from_sklearn(neural_network.MLPClassifier(8, max_iter=20, random_state=0), NAMES),
    "k-means": lambda: from_sklearn(cluster.KMeans(3, random_state=0)),
    "scalers": lambda: pipeline(
        impute.SimpleImputer(),
        preprocessing.StandardScaler(),
        preprocessing.RobustScaler(),
        preprocessing.MinMaxScaler(),
        preprocessing.Normalizer(),
        decomposition.PCA(4),
        preprocessing.Binarizer(threshold=0.01),
        x=WITH_GAPS,
    ),
    "selection": lambda: pipeline(feature_selection.SelectKBest(k=3), preprocessing.Normalizer("l1"), y=TWO),
    "bins": lambda: from_sklearn(preprocessing.KBinsDiscretizer(3, encode="onehot-dense")),
    "columns": lambda: pipeline(
        compose.make_column_transformer((preprocessing.MaxAbsScaler(), [0, 3]), remainder="passthrough"),
        linear_model.LogisticRegression(),
        y=FOUR,
    ),
    "one-hot-integers": lambda: from_sklearn(preprocessing.OneHotEncoder(drop="first"), x=COUNTS),
    "one-hot-strings": lambda: with_unseen(
        pipeline(
            preprocessing.OneHotEncoder(handle_unknown="ignore"), linear_model.LogisticRegression(), y=NAMES, x=COLOURS
        )
    ),
    "ordinal-strings": lambda: with_unseen(from_sklearn(preprocessing.OrdinalEncoder(), x=COLOURS)),
    "imputed-strings": lambda: with_unseen(
        from_sklearn(impute.SimpleImputer(missing_values="", strategy="constant", fill_value="none"), x=COLOURS)
    ),
    "dictionaries": from_dictionaries,
    "xgboost-binary": lambda: from_xgboost(xgboost.XGBClassifier, TWO),
    "xgboost-multiclass": lambda: from_xgboost(xgboost.XGBClassifier, FOUR),
    "xgboost-regressor": lambda: from_xgboost(xgboost.XGBRegressor, REAL),
    "xgboost-poisson": lambda: from_xgboost(xgboost.XGBRegressor, FOUR, objective="count:poisson"),
    "lightgbm-binary": lambda: from_lightgbm(lightgbm.LGBMClassifier, TWO),
    "lightgbm-names": lambda: from_lightgbm(lightgbm.LGBMClassifier, NAMES),
    "lightgbm-regressor": lambda: from_lightgbm(lightgbm.LGBMRegressor, REAL),
    "lightgbm-categories": lambda: from_lightgbm(
        lightgbm.LGBMRegressor, REAL + COUNTS[:, 0] % 3, COUNTS.astype(np.float32), [0, 1]
    ),
}


def to_json(value):
    """A map is its entries. JSON has no NaN, so that is null."""
    if isinstance(value, dict):
        return {"entries": list(value.items())}
    if isinstance(value, list):
        return [to_json(each) for each in value]
    data = [None if isinstance(each, float) and math.isnan(each) else each for each in value.ravel().tolist()]
    return {"dtype": "string" if value.dtype == object else value.dtype.name, "shape": value.shape, "data": data}


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    onnxruntime.set_default_logger_severity(3)
    for name, export in MODELS.items():
        model, x = export()
        (folder / f"{name}.onnx").write_bytes(model.SerializeToString())
        session = onnxruntime.InferenceSession(model.SerializeToString())
        results = zip(session.get_outputs(), session.run(None, {"x": x}))
        outputs = {output.name: to_json(value) for output, value in results}
        (folder / f"{name}.json").write_text(json.dumps({"x": to_json(x), "outputs": outputs}))


main(Path(sys.argv[1]))
