"""Support vector machines for classes, regression and novelty, and the criteria that tune them."""
