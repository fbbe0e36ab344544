"""A data frame with a row a head: python into_pandas.py PHOTO..."""

import sys

import pandas as pd

import fastpose

photos = sys.argv[1:]
heads = fastpose.Estimator().estimate_batch(photos)
table = pd.DataFrame(heads.to_records(), columns=["yaw", "pitch", "roll", "confidence"])
table.index = pd.Index([photos[index] for index in heads.image_index], name="file")
print(table.round(1).to_csv())
