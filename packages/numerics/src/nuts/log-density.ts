/** A log density, up to a constant. It overwrites `gradient`, and may return −∞ or NaN far from all mass. */
export type LogDensity = (position: Float64Array, gradient: Float64Array) => number;

/** The `size` consecutive coordinates that start at index `first`. */
export interface CoordinateBlock {
  first: number;
  size: number;
}

/** A smooth one-to-one change of variables. */
export interface Transform {
  /** Overwrites `vector` with its image, and returns the log of the Jacobian, up to a constant. */
  forward(vector: Float64Array): number;
  /** Converts a gradient at the last `forward` output to one at its input, adding the log Jacobian's gradient. */
  backward(gradient: Float64Array): void;
}

/** The log density of x, where applying `transforms` in order to x gives a variable with the log density `density`. */
export function pullBackDensity(density: LogDensity, transforms: readonly Transform[], size: number): LogDensity {
  const image = new Float64Array(size);
  return (position, gradient) => {
    image.set(position);
    let value = 0;
    for (const transform of transforms) value += transform.forward(image);
    value += density(image, gradient);
    for (let k = transforms.length - 1; k >= 0; k--) transforms[k].backward(gradient);
    return value;
  };
}

/** Applies `transforms` in order to a copy of `position`. */
export function applyTransforms(position: Float64Array, transforms: readonly Transform[]): Float64Array {
  const image = position.slice();
  for (const transform of transforms) transform.forward(image);
  return image;
}
