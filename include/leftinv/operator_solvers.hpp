// Neural operators with given weights: certificates, and solvers that report a status.
#pragma once

#include "leftinv/integral_equations/anchoring.hpp"
#include "leftinv/integral_equations/certificate.hpp"
#include "leftinv/integral_equations/fixed_point.hpp"
#include "leftinv/integral_equations/newton.hpp"
#include "leftinv/operators.hpp"
