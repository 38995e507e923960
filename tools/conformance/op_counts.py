"""Counts a model's builtin ops, and rejects questions whose answer could only ever be zero."""

from collections import Counter

# The builtins that liteconv writes. Add one when a test first has to assert that it is absent.
WRITTEN_BUILTINS = """
    ABS ADD ARG_MAX ARG_MIN ATAN2 AVERAGE_POOL_2D BATCH_MATMUL BATCH_TO_SPACE_ND BITCAST BITWISE_XOR
    BROADCAST_TO CAST CEIL CONCATENATION CONV_2D CONV_3D COS CUMSUM DEPTHWISE_CONV_2D DEPTH_TO_SPACE
    DEQUANTIZE DIV DYNAMIC_UPDATE_SLICE ELU EQUAL EXP FLOOR FLOOR_DIV FLOOR_MOD FULLY_CONNECTED
    GATHER GATHER_ND GELU HARD_SWISH IF LEAKY_RELU LESS LESS_EQUAL LOG LOGICAL_AND LOGICAL_NOT
    LOGICAL_OR LOGISTIC LOG_SOFTMAX MAXIMUM MAX_POOL_2D MEAN MINIMUM MIRROR_PAD MUL NEG
    NON_MAX_SUPPRESSION_V4 NOT_EQUAL PACK PAD PADV2 POW PRELU QUANTIZE RANGE REDUCE_ALL REDUCE_ANY
    REDUCE_MAX REDUCE_MIN REDUCE_PROD RELU RELU6 RELU_0_TO_1 RELU_N1_TO_1 RESHAPE RESIZE_BILINEAR
    RESIZE_NEAREST_NEIGHBOR REVERSE_V2 RIGHT_SHIFT ROUND RSQRT SCATTER_ND SELECT SELECT_V2 SHAPE
    SIGN SIN SLICE SOFTMAX SPACE_TO_BATCH_ND SPACE_TO_DEPTH SPLIT SPLIT_V SQRT SQUARED_DIFFERENCE
    SQUEEZE STRIDED_SLICE SUB SUM TANH TILE TOPK_V2 TRANSPOSE TRANSPOSE_CONV
    UNIDIRECTIONAL_SEQUENCE_LSTM UNIQUE UNPACK UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_MIN
    UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_SUM WHERE WHILE
    HASHTABLE HASHTABLE_FIND VAR_HANDLE
"""


class OpCounts(Counter[str]):
    """Asking for a misspelt name, or for a builtin that liteconv never writes, is an error.

    A plain Counter would answer 0, so a test that asserts the op's absence could never fail.
    """

    def __missing__(self, name: str) -> int:
        if name not in WRITTEN_BUILTINS.split():
            raise KeyError(f"liteconv never writes {name}, so its absence proves nothing")
        return 0

    def __contains__(self, name: object) -> bool:
        return self[str(name)] > 0

    def among(self, *names: str) -> set[str]:
        """Those of `names` that occur."""
        return {name for name in names if name in self}
