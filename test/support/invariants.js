// What stays the same in a decomposition whose signs, phases or order are free, as in test/oracle/invariants.py.

/** The small weight parts conjugate pairs. */
const orderOf = (tw, values) => tw.real(values).add(tw.imag(values).div(1024)).argsort(-1);

const INVARIANTS = {
  'linalg.svd'(_, { U, S, Vh }) {
    const [u, vh] = [U.narrow(-1, 0, S.size(-1)), Vh.narrow(-2, 0, S.size(-1))];
    return [u.abs(), S, vh.abs(), u.matmul(vh)];
  },
  'linalg.eigh': (_, { eigenvalues, eigenvectors }) => [eigenvalues, eigenvectors.abs()],
  'linalg.eig'(tw, { eigenvalues, eigenvectors }) {
    const order = orderOf(tw, eigenvalues);
    return [eigenvalues.takeAlongDim(order, -1), eigenvectors.abs().takeAlongDim(order.unsqueeze(-2), -1)];
  },
  'linalg.eigvals': (tw, values) => values.takeAlongDim(orderOf(tw, values), -1),
};

export const invariantsOf = (tw, op, result) => INVARIANTS[op]?.(tw, result) ?? result;
