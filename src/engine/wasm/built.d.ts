/** The compiled kernels in base64, with and without relaxed SIMD's fused multiply-add. */
export const relaxed: string;
export const plain: string;
