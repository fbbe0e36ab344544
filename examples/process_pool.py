"""Spread photos over processes: python process_pool.py fork|spawn PHOTO..."""

import multiprocessing
import sys

import fastpose

if __name__ == "__main__":
    start_method, *photos = sys.argv[1:]
    estimator = fastpose.Estimator(threads=1)  # estimators and their results pickle
    with multiprocessing.get_context(start_method).Pool(2) as pool:
        for heads in pool.imap(estimator.estimate, photos):
            for head in heads:
                print(f"{head.yaw:.1f} {head.pitch:.1f} {head.roll:.1f}")
