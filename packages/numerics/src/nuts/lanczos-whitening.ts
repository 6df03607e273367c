import { addInto, dot } from '../statistics';
import { createRandom } from '../random';
import type { Transform } from './log-density';

const MAX_LANCZOS_VECTORS = 24;
/** The iteration stops at a smaller pivot, where the local curvature no longer estimates the posterior's scale. */
const MIN_PIVOT = 1e-4;

/**
 * Whitens the few directions that span blocks, such as the location and the scale of ability. The Lanczos iteration
 * finds a basis Q that approximates the curvature's extreme eigenvectors, and in which the curvature is a tridiagonal
 * L·Lᵀ. The transform is L⁻ᵀ within the span of Q, and the identity on its orthogonal complement.
 */
export function createLanczosWhitening(
  multiplyByCurvature: (vector: Float64Array) => Float64Array,
  size: number,
): Transform {
  const random = createRandom(0);
  const basis: Float64Array[] = [];
  // The diagonal and the subdiagonal of L.
  const diagonal: number[] = [];
  const subdiagonal: number[] = [];
  let next: Float64Array = new Float64Array(size).map(() => random.normal());
  for (let k = 0; k < Math.min(size, MAX_LANCZOS_VECTORS); k++) {
    for (const basisVector of basis) addInto(next, basisVector, -dot(next, basisVector));
    const length = Math.sqrt(dot(next, next));
    if (!(length > 1e-4)) break;
    const direction = next.map((value) => value / length);
    next = multiplyByCurvature(direction);
    const subdiagonalEntry = k > 0 ? length / diagonal[k - 1] : 0;
    const pivot = dot(direction, next) - subdiagonalEntry ** 2;
    if (!(pivot > MIN_PIVOT)) break;
    basis.push(direction);
    subdiagonal.push(subdiagonalEntry);
    diagonal.push(Math.sqrt(pivot));
  }

  const count = basis.length;
  return {
    forward(vector) {
      for (let k = count - 1, carry = 0; k >= 0; k--) {
        const projection = dot(basis[k], vector);
        const solved = (projection - carry) / diagonal[k];
        addInto(vector, basis[k], solved - projection);
        carry = subdiagonal[k] * solved;
      }
      return 0;
    },
    backward(gradient) {
      for (let k = 0, solved = 0; k < count; k++) {
        const projection = dot(basis[k], gradient);
        solved = (projection - subdiagonal[k] * solved) / diagonal[k];
        addInto(gradient, basis[k], solved - projection);
      }
    },
  };
}
