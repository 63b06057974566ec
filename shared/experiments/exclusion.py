"""An experiment's rules for leaving viewings out of training and evaluation."""

from typing import Annotated

from msgspec import Meta, Struct

Limit = Annotated[float, Meta(gt=0)]
# Twice what a validation allows by default. Beyond it, gaze falls on other parts than it seems to.
FAILED_CALIBRATION_DEG = 2.0


class Exclusion(Struct, frozen=True, forbid_unknown_fields=True):
    max_lost_share: Annotated[float, Meta(ge=0, le=1)] | None = None
    max_calibration_error_deg: Limit | None = None
    """Of the latest calibration check before the viewing."""
    max_cross_offset_deg: Limit | None = None
    min_rt_ms: Limit | None = None
    max_rt_ms: Limit | None = None

    def reason(
        self,
        *,
        lost_share: float | None,
        calibration_error_deg: float | None,
        calibration_failed: bool,
        cross_offset_deg: float | None,
        rt_ms: float | None,
    ) -> str | None:
        """The first rule that a viewing breaks. What was not measured breaks none."""
        calibration_limit = self.calibration_limit_deg(failed=calibration_failed)
        for value, limit, problem in (
            (lost_share, self.max_lost_share, "data loss over {:.0%}"),
            (calibration_error_deg, calibration_limit, "calibration error over {:g}°"),
            (cross_offset_deg, self.max_cross_offset_deg, "offset at the cross over {:g}°"),
            (rt_ms, self.max_rt_ms, "reaction time over {:g} ms"),
        ):
            if value is not None and limit is not None and value > limit:
                return problem.format(limit)
        if rt_ms is not None and self.min_rt_ms is not None and rt_ms < self.min_rt_ms:
            return f"reaction time under {self.min_rt_ms:g} ms"
        return None

    def calibration_limit_deg(self, *, failed: bool) -> float | None:
        """With no limit given, a validation that failed badly is reason enough."""
        return self.max_calibration_error_deg or (FAILED_CALIBRATION_DEG if failed else None)
