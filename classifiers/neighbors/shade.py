"""SHADE: success-history based adaptive differential evolution (Tanabe and Fukunaga, 2013)."""

from collections.abc import Callable

import numpy as np

from fuzzybench.classifiers.core.base import Array

_POPULATION_SIZE = 50
_HISTORY_SIZE = 20


def minimize_shade(
    objective: Callable[[Array], float],
    n_dimensions: int,
    n_generations: int,
    rng: np.random.RandomState,
) -> Array:
    """Minimise `objective`, stopping at 0. The last coordinate stays positive, for PIFW-kNN."""
    population = rng.random_sample((_POPULATION_SIZE, n_dimensions))
    errors = np.empty(_POPULATION_SIZE)
    for index, candidate in enumerate(population):
        errors[index] = objective(candidate)
        if errors[index] == 0:
            return candidate
    archive: list[Array] = []
    # Each row holds a mean crossover rate and a mean scale factor.
    history = np.full((_HISTORY_SIZE, 2), 0.5)
    history_index = 0
    for _ in range(n_generations):
        successes = []
        for index in range(_POPULATION_SIZE):
            means = history[rng.randint(_HISTORY_SIZE)]
            crossover_rate, scale_factor = _draw_control_parameters(means, rng)
            direction = _draw_mutation_direction(index, population, errors, archive, rng)
            mutant = population[index] + scale_factor * direction
            if mutant[-1] <= 0:
                mutant[-1] = rng.random_sample()
            from_mutant = rng.random_sample(n_dimensions) < crossover_rate
            from_mutant[rng.randint(n_dimensions)] = True
            trial = np.where(from_mutant, mutant, population[index])
            trial_error = objective(trial)
            if trial_error == 0:
                return trial
            if trial_error < errors[index]:
                successes.append((errors[index] - trial_error, crossover_rate, scale_factor))
                archive.append(population[index].copy())
                if len(archive) > _POPULATION_SIZE:
                    archive.pop(rng.randint(len(archive)))
                population[index] = trial
                errors[index] = trial_error
        if successes:
            gains, crossover_rates, scale_factors = np.transpose(successes)
            history[history_index, 0] = gains @ crossover_rates / gains.sum()
            history[history_index, 1] = gains @ scale_factors**2 / (gains @ scale_factors)
            history_index = (history_index + 1) % _HISTORY_SIZE
    return population[errors.argmin()]


def _draw_control_parameters(means: Array, rng: np.random.RandomState) -> tuple[float, float]:
    """Draw a crossover rate and a scale factor around `means`."""
    scale_factor = 0.0
    while not 0 < scale_factor <= 1:
        scale_factor = means[1] + 0.1 * rng.standard_cauchy()
    crossover_rate = min(max(rng.normal(means[0], 0.1), 0), 1)
    return crossover_rate, scale_factor


def _draw_mutation_direction(
    index: int, population: Array, errors: Array, archive: list[Array], rng: np.random.RandomState
) -> Array:
    """Draw the current-to-pbest/1 direction. Its second random individual may be archived."""
    n_best = round(_POPULATION_SIZE * rng.uniform(0.04, 0.2))
    best_index = errors.argsort(kind="stable")[rng.randint(n_best)]
    first_index = (index + rng.randint(1, _POPULATION_SIZE)) % _POPULATION_SIZE
    second_index = first_index
    while second_index in (index, first_index):
        second_index = rng.randint(_POPULATION_SIZE + len(archive))
    if second_index < _POPULATION_SIZE:
        second = population[second_index]
    else:
        second = archive[second_index - _POPULATION_SIZE]
    return population[best_index] - population[index] + population[first_index] - second
